import { Button, Group, Paper, Stack, Text } from "@mantine/core";
import { useNavigate } from "react-router";

import type { TableBody, WriteMode } from "../api/bodies";
import { failedAs } from "../api/client";
import { type Change, refreshResources, resourceOf, saveResources, useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { savedAsNew } from "../saving/edits";
import { useMay } from "../shell/session";
import { sayDone } from "../ui/feedback";
import { LeaveWarning, SETTLED } from "../ui/LeaveWarning";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import type { Draft } from "./draft";
import { refreshTable } from "./queries";
import { Refusal } from "./Refusal";

/** Stands at the foot of the page while there are edits. */
export function SaveBar({ draft }: { draft: Draft }) {
  const { base, body } = draft;
  const flows = useResourceMap("flow");
  const navigate = useNavigate();
  const mayEdit = useMay("editor");
  const save = useAction({
    mutationFn: async ({ sent, modes }: { sent: TableBody; modes?: [flow: number, mode: WriteMode][] }) => {
      const writers = (modes ?? []).flatMap(([id, write_mode]): Change[] => {
        const flow = flows.get(id);
        return flow ? [{ kind: "flow", ...flow, body: { ...flow.body, write_mode } }] : [];
      });
      try {
        return await saveResources([{ kind: "table", ...base, body: sent }, ...writers]);
      } catch (error) {
        if (writers.length) throw error;
        const { id } = await savedAsNew(error, "table", sent);
        await navigate(`/tables/${id}`, { replace: true, state: SETTLED });
        return { resources: [], findings: [] };
      }
    },
    onSuccess: ({ resources, findings }, { sent }) => {
      draft.judge(sent, findings);
      const table = resources.find(({ ref }) => ref[0] === "table");
      if (table) draft.saved(sent, resourceOf<"table">(table));
      void refreshTable(base.id);
      sayDone(t("The table was saved."));
    },
    onError(error, { sent }) {
      draft.judge(sent, failedAs(error, "invalid") ? error.problem.findings : []);
      return refreshResources();
    },
  });
  // A refusal is about the edits that it was given for.
  const error = save.variables?.sent === body ? save.error : null;
  return (
    <Paper
      p="sm"
      shadow="md"
      pos="sticky"
      bottom={16}
      style={{ zIndex: 5, borderColor: "var(--mantine-primary-color-filled)" }}
    >
      <Stack gap="sm">
        {failedAs(error, "invalid") && error.problem.findings.length ? (
          <Refusal
            draft={draft}
            findings={error.problem.findings}
            onSave={(modes) => save.mutate({ sent: body, modes })}
            onEmptied={save.reset}
          />
        ) : (
          <Failure error={error} />
        )}
        <Group gap="xs">
          <Text size="sm" flex={1} pl={4}>
            {t("You have unsaved changes.")}
          </Text>
          <Button variant="default" disabled={save.isPending} onClick={draft.discard}>
            {t("Discard")}
          </Button>
          <Button loading={save.isPending} disabled={!mayEdit} onClick={() => save.mutate({ sent: body })}>
            {t("Save")}
          </Button>
        </Group>
      </Stack>
      <LeaveWarning when />
    </Paper>
  );
}
