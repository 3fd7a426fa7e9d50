import { Alert, Anchor, Badge, Divider, Loader, Paper, Text } from "@mantine/core";
import { useState } from "react";
import { Link, useParams } from "react-router";

import { Withheld } from "../access/withheld";
import type { Api } from "../api/client";
import { useResources } from "../api/resources";
import { isMended, useHealth } from "../home/health";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { Page } from "../ui/Page";
import { Failure, Loading } from "../ui/states";
import { StatusBadge } from "../ui/StatusBadge";
import { useRun } from "./calls";
import { Caveats } from "./Caveats";
import { Months, Samples, TableCounts, Verdict, Warnings } from "./Outcome";
import { CancelButton, nextSteps, RunActions, UndoOrder } from "./RunActions";
import { RunDetails } from "./RunDetails";
import { type Opening, RunDialog } from "./RunDialog";
import { RunFacts } from "./RunFacts";
import { RunGraph } from "./RunGraph";
import { UndoDialog } from "./UndoDialog";
import { hasEnded, runText } from "./words";

const STEPS = {
  queued: t("In the queue. It starts when the flow's earlier runs have ended."),
  waiting: t("Waiting for an agent, or for other work on the flow or its tables. The log says which."),
  reading: t("Reading the source. The tables stay as they are until the end."),
  writing: t("Checking the rows and writing them."),
};
const CLIPPED = { overflow: "hidden" };

export default function RunPage() {
  const id = Number(useParams().id);
  const { data, error, refetch } = useRun(id);
  if (data) return <Shown key={id} state={data} error={error} />;
  return (
    <Page title={t("Run #{{id}}", { id })} back={{ to: "/runs", label: t("Runs") }}>
      {error ? <Failure error={error} retry={refetch} /> : <Loading />}
    </Page>
  );
}

function Shown({ state, error }: { state: Api["RunState"]; error: unknown }) {
  const run = state.record;
  const flows = useResources("flow").data;
  const flow = flows?.find((each) => each.id === run.flowId);
  const mayEdit = useMay("editor");
  const [dialog, open] = useState<Opening | "undo">();
  const close = () => open(undefined);
  const acts = mayEdit && flow !== undefined;
  // Its advice may have been followed since.
  const wentWrong =
    flow !== undefined && !run.dryRun && run.action !== "undo" && ["failed", "warning"].includes(run.status);
  const health = useHealth(wentWrong).data;
  const isPast = wentWrong && health !== undefined && isMended(health, run);
  const step = state.progress.at(-1)?.step ?? (run.status === "queued" ? "queued" : "reading");
  return (
    <Page
      title={t("Run #{{id}}", { id: run.jobId })}
      back={{ to: flow ? `/runs?flow=${run.flowId}` : "/runs", label: t("Runs") }}
      badge={
        <>
          <span role="status" style={{ display: "flex" }}>
            <StatusBadge status={run.status} />
          </span>
          <Caveats of={run} />
          {run.dryRun && <Badge color="gray">{t("Dry run")}</Badge>}
        </>
      }
      about={
        <>
          {flow ? (
            <Anchor component={Link} to={`/flows/${flow.id}`} inherit>
              {flow.body.nome}
            </Anchor>
          ) : (
            flows && t("flow:{{id}}, which has been removed", { id: run.flowId })
          )}
          {` · ${runText(run)}`}
        </>
      }
      actions={hasEnded(run) ? acts && <RunActions run={run} open={open} /> : mayEdit && <CancelButton run={run} />}
    >
      <Failure error={error} />
      {hasEnded(run) ? (
        <Verdict run={run}>
          {isPast ? (
            <Text size="sm" fw={500}>
              {t("The flow has no open problem now.")}
            </Text>
          ) : (
            acts && nextSteps({ run, open, flow })
          )}
        </Verdict>
      ) : (
        <Alert color="blue" icon={<Loader size={16} color="blue" />}>
          {run.withheld && step !== "queued" ? t("The run is under way.") : STEPS[step]}
        </Alert>
      )}
      <Warnings run={run} />
      {acts && <UndoOrder run={run} />}
      <Paper style={CLIPPED}>
        <RunFacts run={run} />
        {flow && ["load", "verify", "repair", "reconcile"].includes(run.action) && (
          <>
            <Divider />
            <RunGraph state={state} flow={flow} />
          </>
        )}
      </Paper>
      {run.tables.length > 0 && (
        <Paper style={CLIPPED}>
          <TableCounts run={run} linksToSql />
        </Paper>
      )}
      {run.months.length > 0 && (
        <Paper mah={360} style={{ overflow: "auto" }} tabIndex={0}>
          <Months run={run} />
        </Paper>
      )}
      {run.samples.length > 0 && (
        <Paper p="md" pt={4}>
          <Samples run={run} />
        </Paper>
      )}
      {run.withheld ? (
        <Withheld>
          {t(
            "Its log, row counts and sample rows are not shown to you, since they may quote rows that you may not see.",
          )}
        </Withheld>
      ) : (
        <RunDetails run={run} />
      )}
      {dialog === "undo" ? (
        <UndoDialog run={run} onClose={close} />
      ) : (
        dialog && flow && <RunDialog flow={flow} {...dialog} onClose={close} />
      )}
    </Page>
  );
}
