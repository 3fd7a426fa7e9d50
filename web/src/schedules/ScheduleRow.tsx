import { Anchor, Badge, Group, Switch, Table, Text, Tooltip } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { Link } from "react-router";

import type { ScheduleBody } from "../api/bodies";
import type { Api } from "../api/client";
import { t } from "../i18n";
import { useMay, useTenant } from "../shell/session";
import { sayDone, sayFailed } from "../ui/feedback";
import { IconButton } from "../ui/IconButton";
import { StatusBadge } from "../ui/StatusBadge";
import { useAction } from "../ui/useAction";
import { When } from "../ui/When";
import { fire, setActive } from "./calls";
import { Mending } from "./Mending";
import { inWords } from "./triggers";

interface Props {
  state: Api["ScheduleState"];
  body?: ScheduleBody;
  /** Of its flows. */
  names: string[];
}

export function ScheduleRow({ state, body, names }: Props) {
  const mayEdit = useMay("editor");
  const tenant = useTenant();
  const name = state.nome;
  const toggle = useAction({ mutationFn: (active: boolean) => setActive(state.id, active), onError: sayFailed });
  const run = useAction({
    mutationFn: () => fire(state.id),
    onSuccess: () => sayDone(t("{{name}} was fired.", { name })),
    onError: sayFailed,
  });
  const listed = names.join(body?.parallel || state.flows.some((each) => each.tag) ? ", " : " → ");
  const triggers = (body?.triggers ?? []).map(inWords).join("; ");
  return (
    <Table.Tr>
      <Table.Td>
        <Switch
          aria-label={t("{{name}} is active", { name })}
          checked={toggle.isPending ? toggle.variables : state.ativo}
          disabled={!mayEdit}
          onChange={(event) => toggle.mutate(event.target.checked)}
        />
      </Table.Td>
      <Table.Td>
        <Anchor component={Link} to={`/schedules/${state.id}`} size="sm" fw={600} truncate display="block">
          {name}
        </Anchor>
        <Text size="xs" c="dimmed" truncate title={listed}>
          {listed || (body && t("No flows"))}
        </Text>
      </Table.Td>
      <Table.Td>
        <Text size="sm" lineClamp={2} title={triggers}>
          {triggers || (body && t("Only by hand"))}
        </Text>
        {state.timezone !== tenant.timezone && (
          <Text size="xs" c="dimmed">
            {state.timezone}
          </Text>
        )}
      </Table.Td>
      <Table.Td>
        <Next state={state} />
      </Table.Td>
      <Table.Td>
        <Group gap={6}>
          {state.running ? <StatusBadge status="running" /> : state.last && <StatusBadge status={state.last.status} />}
          {!state.running && state.last?.late && <Badge color="orange">{t("Fired late")}</Badge>}
          <Text size="sm" c="dimmed">
            {state.running ? null : state.last ? <When at={state.last.finishedWhen} /> : t("Never fired")}
          </Text>
          {!state.running && <Mending state={state} />}
        </Group>
      </Table.Td>
      <Table.Td>
        {mayEdit && (
          <IconButton
            label={t("Run {{name}} now", { name })}
            icon={IconPlayerPlay}
            onClick={() => run.isPending || run.mutate()}
          />
        )}
      </Table.Td>
    </Table.Tr>
  );
}

function Next({ state }: { state: Api["ScheduleState"] }) {
  if (!state.ativo) return <Badge color="gray">{t("Paused")}</Badge>;
  if (!state.overdue && !state.pollFailure) return <When at={state.nextWhen} zone={state.timezone} />;
  return (
    <Tooltip label={state.pollFailure ?? t("Its time has passed and it has not fired. See the server's log.")}>
      <Badge color="red" tabIndex={0}>
        {state.pollFailure ? t("Its query fails") : t("Overdue")}
      </Badge>
    </Tooltip>
  );
}
