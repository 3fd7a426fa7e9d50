import { Alert, Button, Group, Modal, Paper, Stack, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useBlocker } from "react-router";

import type { TableBody, WriteMode } from "../api/bodies";
import { failedAs } from "../api/client";
import { type Change, refreshResources, resourceOf, saveResources, useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { sayDone } from "../ui/feedback";
import { Failure } from "../ui/states";
import type { Draft } from "./draft";
import { Refusal } from "./Refusal";

/** Stands at the foot of the page while there are edits. */
export function SaveBar({ draft }: { draft: Draft }) {
  const { base, body } = draft;
  const flows = useResourceMap("flow");
  const save = useMutation({
    mutationFn: ({ sent, modes }: { sent: TableBody; modes?: [flow: number, mode: WriteMode][] }) => {
      const writers = (modes ?? []).flatMap(([id, write_mode]): Change[] => {
        const flow = flows.get(id);
        return flow ? [{ kind: "flow", ...flow, body: { ...flow.body, write_mode } }] : [];
      });
      return saveResources([{ kind: "table", ...base, body: sent }, ...writers]);
    },
    onSuccess: ({ resources }, { sent }) => {
      const table = resources.find(({ ref }) => ref[0] === "table");
      if (table) draft.saved(sent, resourceOf<"table">(table));
      sayDone(t("The table was saved."));
    },
    onError: () => refreshResources(),
  });
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) =>
      currentLocation.pathname !== nextLocation.pathname && !nextLocation.state?.tableRemoved,
  );
  useWindowEvent("beforeunload", (event) => event.preventDefault());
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
        {failedAs(error, "conflict") ? (
          <Alert
            color="yellow"
            icon={<IconAlertTriangle />}
            title={t("Someone else saved a change while you were editing")}
          >
            <Text size="sm">
              {t(
                "Nothing was saved. Merge to keep both; where you changed the same field, yours stays. Then save again.",
              )}
            </Text>
            <Button size="xs" variant="default" mt="xs" onClick={draft.rebase}>
              {t("Merge the changes")}
            </Button>
          </Alert>
        ) : failedAs(error, "invalid") && error.problem.findings.length ? (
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
          <Button variant="default" onClick={draft.discard}>
            {t("Discard")}
          </Button>
          <Button loading={save.isPending} onClick={() => save.mutate({ sent: body })}>
            {t("Save")}
          </Button>
        </Group>
      </Stack>
      <Modal opened={blocker.state === "blocked"} onClose={() => blocker.reset?.()} title={t("Leave without saving?")}>
        <Text size="sm">{t("Your changes to this table will be lost.")}</Text>
        <Group justify="flex-end" gap="xs" mt="md">
          <Button variant="default" onClick={blocker.reset}>
            {t("Cancel")}
          </Button>
          <Button color="red" onClick={blocker.proceed}>
            {t("Leave")}
          </Button>
        </Group>
      </Modal>
    </Paper>
  );
}
