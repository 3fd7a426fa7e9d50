/** What an editor may do about a run. */
import { Anchor, Button, Text } from "@mantine/core";
import { IconArrowBackUp, IconChecks, IconEye, IconPlayerStop, IconRefresh, IconTool } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";

import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { sayFailed } from "../ui/feedback";
import { useAction } from "../ui/useAction";
import { AcceptForGood } from "./AcceptForGood";
import { cancelRun, type Run } from "./calls";
import type { Opening } from "./RunDialog";
import { undoable } from "./UndoDialog";
import { doubtsOf, hasEnded } from "./words";

interface Props {
  run: Run;
  open: (dialog: Opening | "undo") => void;
}

function again(run: Run): Opening {
  return { like: run, action: run.action === "verify" || run.action === "repair" ? run.action : "run" };
}

/** The run that an undo would take back now, if this one changed rows. */
function useUndoable(run: Run) {
  const wrote = run.tables.some((each) => !each.identical && each.inserted + each.updated + each.deleted > 0);
  const changed = hasEnded(run) && !run.dryRun && run.action !== "undo" && !run.undoneBy && wrote;
  const { data, error } = useQuery({
    queryKey: ["undoable", run.flowId, run.jobId],
    queryFn: () => undoable(run.flowId),
    enabled: changed,
    gcTime: 0,
  });
  return changed && !error ? data : undefined;
}

export function CancelButton({ run }: { run: Run }) {
  const cancel = useAction({ mutationFn: () => cancelRun(run), onError: sayFailed });
  return (
    <Button
      variant="default"
      leftSection={<IconPlayerStop size={16} />}
      loading={cancel.isPending || cancel.isSuccess}
      onClick={() => cancel.mutate()}
    >
      {t("Cancel run")}
    </Button>
  );
}

export function RunActions({ run, open }: Props) {
  const last = useUndoable(run);
  const read = run.action !== "undo" && run.action !== "publish";
  return (
    <>
      {last === run.jobId && (
        <Button variant="default" leftSection={<IconArrowBackUp size={16} />} onClick={() => open("undo")}>
          {t("Undo")}
        </Button>
      )}
      {run.action !== "verify" && (
        <Button
          variant="default"
          leftSection={<IconChecks size={16} />}
          onClick={() => open({ action: "verify", like: run })}
        >
          {t("Verify")}
        </Button>
      )}
      {read && (
        <Button leftSection={<IconRefresh size={16} />} onClick={() => open(again(run))}>
          {run.dryRun ? t("Run for real") : t("Run again")}
        </Button>
      )}
    </>
  );
}

export function UndoOrder({ run }: { run: Run }) {
  const last = useUndoable(run);
  if (last === undefined || last <= run.jobId) return null;
  return (
    <Text size="xs" c="dimmed">
      {t("Runs are undone from the latest back. The next would be")}{" "}
      <Anchor component={Link} to={`/runs/${last}`} inherit>
        #{last}
      </Anchor>
      .
    </Text>
  );
}

/** The buttons for what the run's message advises. */
export function nextSteps({ run, open, flow }: Props & { flow: Resource<"flow"> }) {
  const seeRows = (
    <Button
      key="rows"
      size="xs"
      variant="default"
      leftSection={<IconEye size={16} />}
      onClick={() => open({ ...again(run), rehearse: true })}
    >
      {t("See the rows")}
    </Button>
  );
  if (run.braked)
    return (
      <>
        {seeRows}
        <Button size="xs" variant="outline" color="red" onClick={() => open({ ...again(run), force: true })}>
          {t("Run anyway")}
        </Button>
      </>
    );
  const warned = (code: string) => run.warnings.some((each) => each.code === code);
  const doubts = run.action === "undo" || run.action === "publish" ? [] : doubtsOf(run);
  const unaccepted = doubts.filter((code) => !flow.body.accept_warnings?.includes(code));
  const steps = [
    // Rows are kept only for a while, and only for a run that a user asked the server for.
    doubts.length > 0 && !run.samples.length && seeRows,
    (warned("differences") || warned("extra-rows")) && (
      <Button
        key="repair"
        size="xs"
        variant="default"
        leftSection={<IconTool size={16} />}
        onClick={() => open({ action: "repair", like: run })}
      >
        {t("Repair")}
      </Button>
    ),
    (warned("definition-changed") || warned("keys-missing")) && (
      <Button
        key="reconcile"
        size="xs"
        variant="default"
        onClick={() => open({ like: { ...run, context: "Reconcile" } })}
      >
        {t("Reconcile")}
      </Button>
    ),
    (run.status === "failed" || warned("sweep-refused")) && (
      <Button
        key="flow"
        size="xs"
        variant="default"
        component={Link}
        to={`/flows/${run.flowId}${run.action === "sweep" ? "?tab=load" : ""}`}
      >
        {t("Open the flow")}
      </Button>
    ),
    doubts.length > 0 && (
      <Button
        key="accept"
        size="xs"
        variant="outline"
        color="red"
        onClick={() => open({ ...again(run), accept: doubts })}
      >
        {t("Run again, accepting {{codes}}", { codes: doubts.join(", ") })}
      </Button>
    ),
    unaccepted.length > 0 && (
      <AcceptForGood key="always" flowId={flow.id} codes={unaccepted} onDone={() => open(again(run))} />
    ),
  ].filter(Boolean);
  return steps.length ? steps : null;
}
