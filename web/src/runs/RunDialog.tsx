import { Alert, Button, Checkbox, Group, Modal, Select, Stack, Text } from "@mantine/core";
import { IconEye, IconPlayerPlay } from "@tabler/icons-react";
import { useEffect, useEffectEvent, useState } from "react";

import { type Resource, useResourceMap, useResources } from "../api/resources";
import { t } from "../i18n";
import { useSchedulesOf } from "../schedules/calls";
import { unnamed } from "../ui/remedies";
import { Failure } from "../ui/states";
import { type Run, useLaunch, useNeedsTotal, useRehearsal } from "./calls";
import { ContextField } from "./ContextField";
import { defaultContext, isComplete } from "./contexts";
import { DoubtFields } from "./DoubtFields";
import { Rehearsal } from "./Rehearsal";
import { type Given, VariablesField, variablesOf } from "./VariablesField";
import { doubtsOf } from "./words";

const WORDS = {
  run: { verb: t("Run"), about: t("Runs the flow as it was last saved.") },
  verify: { verb: t("Verify"), about: t("Reads the source and compares it with the table. Nothing is changed.") },
  repair: { verb: t("Repair"), about: t("Reads the source again, and writes only what differs from it.") },
};

const FOOTER = { borderTop: "1px solid var(--line)", zIndex: 1 };

export interface Opening {
  action?: keyof typeof WORDS;
  /** An earlier run, whose context, agent and variables the form starts with. */
  like?: Run;
  context?: string;
  agent?: number;
  force?: boolean;
  /** Codes of doubts. */
  accept?: string[];
  /** Begin with a dry run. */
  rehearse?: boolean;
}

/** Runs a flow as it was saved. Mounted while it is open. */
export function RunDialog(props: Opening & { flow: Resource<"flow">; onClose: () => void }) {
  const { flow, onClose, like, action = "run" } = props;
  const { load_type, key_sweep, development_variables, max_loss, nome } = flow.body;
  const agents = useAgentsOf(flow);
  const globals = useResources("variables").data?.[0]?.body.items;
  const accepted = acceptedFor(like, flow);
  const [form, setForm] = useState({
    context: props.context ?? (action !== "run" || like ? contextLike(action, like) : undefined),
    agent: props.agent ?? like?.agentId,
    given: (like?.variables ?? []).map((name): Given => ({ name, value: null })),
    force: props.force ?? false,
    // One that the earlier run accepted is offered, but not taken for granted in a plain run again.
    accept: [...(props.accept ?? []), ...(props.accept || props.force || props.rehearse ? accepted : [])],
  });
  const past = useNeedsTotal(flow, action === "run");
  const context = form.context ?? (past.needsTotal ? "Total" : defaultContext(load_type));
  const launch = useLaunch(onClose);
  const rehearsal = useRehearsal();
  const change = (changed: Partial<typeof form>) => {
    setForm({ ...form, ...changed });
    launch.reset();
    // Its rows would no longer be this run's.
    if (!("force" in changed)) rehearsal.forget();
  };
  const agent = agents.find((each) => each.value === String(form.agent)) && form.agent;
  const variables = variablesOf(form.given);
  const ready = variables !== undefined && isComplete(context) && !(past.unknown && !form.context);
  const request = {
    flowId: flow.id,
    version: flow.version,
    action,
    context,
    agentId: agent,
    variables,
    accept: form.accept,
  };
  const doubts = [...accepted, ...[like, rehearsal.ended].flatMap((run) => (run ? doubtsOf(run) : []))];
  const opened = useEffectEvent(() => props.rehearse && ready && rehearsal.begin(request));
  useEffect(() => void opened(), []);

  const { verb, about } = WORDS[action];
  return (
    <Modal opened onClose={onClose} title={`${verb}: ${nome}`} size={rehearsal.ended ? 900 : 600}>
      <Stack>
        <Text size="sm" c="dimmed">
          {about}
        </Text>
        <ContextField
          loadType={action === "run" || load_type === "Temporal" ? load_type : "Total"}
          hasSweep={!!key_sweep}
          comparing={action !== "run"}
          value={context}
          onChange={(context) => change({ context })}
          disabled={past.unknown && !form.context}
        />
        {past.needsTotal && (
          <Alert color={context === "Total" ? "blue" : "yellow"} py="xs">
            {context === "Total"
              ? t("This flow has never loaded all its days, so it starts with Total. Windows then keep it fresh.")
              : t("This flow has never loaded all its days. Only Total brings them all: the table will stay short.")}
          </Alert>
        )}
        {agents.length > 1 && (
          <Select
            label={t("Agent")}
            description={t("Each agent loads its own share of the table.")}
            data={agents}
            value={agent ? String(agent) : agents[0]?.value}
            onChange={(id) => change({ agent: Number(id) })}
            allowDeselect={false}
          />
        )}
        <VariablesField
          declared={[...(development_variables ?? []), ...(globals ?? [])]}
          value={form.given}
          onChange={(given) => change({ given })}
        />
        <Rehearsal of={rehearsal} />
        {/* In view however long the dry run's result is. */}
        <Stack pos="sticky" bottom={0} m="-md" mt={0} p="md" bg="var(--mantine-color-body)" style={FOOTER}>
          {action !== "verify" && (
            <DoubtFields offered={doubts} value={form.accept} onChange={(accept) => change({ accept })} />
          )}
          {action !== "verify" && (
            <Checkbox
              color="red"
              label={t("Lift the brake")}
              description={t("The run may then remove more than {{limit}} of the rows that it replaces or sweeps.", {
                limit: max_loss ?? "50%",
              })}
              checked={form.force}
              onChange={(event) => change({ force: event.target.checked })}
            />
          )}
          <Failure error={launch.error} />
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={onClose}>
              {t("Cancel")}
            </Button>
            {action !== "verify" && (
              // Never forced, so that it tells what the brake would say.
              <Button
                variant="default"
                leftSection={<IconEye size={16} />}
                disabled={!ready}
                loading={rehearsal.busy}
                onClick={() => rehearsal.begin(request)}
              >
                {t("Dry run", {}, "verb")}
              </Button>
            )}
            <Button
              color={form.force || form.accept.length ? "red" : undefined}
              leftSection={<IconPlayerPlay size={16} />}
              disabled={!ready}
              loading={launch.isPending}
              onClick={() => launch.mutate({ ...request, force: form.force })}
            >
              {form.force ? t("Run anyway") : verb}
            </Button>
          </Group>
        </Stack>
      </Stack>
    </Modal>
  );
}

/** The doubts that a run accepted for itself alone. */
function acceptedFor(run: Run | undefined, flow: Resource<"flow">) {
  const codes = run?.warnings.filter((each) => each.doubt && each.accepted).map((each) => each.code);
  return [...new Set(codes)].filter((code) => !flow.body.accept_warnings?.includes(code));
}

function contextLike(action: keyof typeof WORDS, like?: Run) {
  return like && (action === "run" || like.context.startsWith("Temporal")) ? like.context : "Total";
}

/** The flow's own agent, then those of its schedules. */
function useAgentsOf(flow: Resource<"flow">) {
  const agents = useResourceMap("agent");
  const schedules = useResourceMap("schedule");
  const active = [...agents.values()].filter(({ body }) => body.ativo !== false).map(({ id }) => id);
  const own = Number(flow.body.tokenId) || (active.length ? Math.min(...active) : 1);
  const others = (useSchedulesOf(flow.id) ?? []).flatMap(({ id }) => Number(schedules.get(id)?.body.tokenId) || []);
  return [...new Set([own, ...others])].map((id) => ({
    value: String(id),
    label: agents.get(id)?.body.nome ?? unnamed(["agent", id]),
  }));
}
