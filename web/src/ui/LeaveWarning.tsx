import { Button, Group, Modal, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useBlocker } from "react-router";

import { t } from "../i18n";

/** The `state` of a navigation that leaves no edit behind, as after a save or a removal. */
export const SETTLED = { settled: true };

/** Asks before unsaved edits are left. */
export function LeaveWarning({ when }: { when: boolean | (() => boolean) }) {
  const unsaved = () => (typeof when === "function" ? when() : when);
  const blocker = useBlocker(({ currentLocation: from, nextLocation: to, historyAction }) => {
    // The history keeps a state, which says nothing of later edits.
    const settled = to.state?.settled && historyAction !== "POP";
    return from.pathname !== to.pathname && !settled && unsaved();
  });
  useWindowEvent("beforeunload", (event) => unsaved() && event.preventDefault());
  return (
    // Above any dialog whose link was followed.
    <Modal
      zIndex={250}
      opened={blocker.state === "blocked"}
      onClose={() => blocker.reset?.()}
      title={t("Leave without saving?")}
    >
      <Text size="sm">{t("Your changes will be lost.")}</Text>
      <Group justify="flex-end" gap="xs" mt="md">
        <Button variant="default" onClick={() => blocker.reset?.()} data-autofocus>
          {t("Keep editing")}
        </Button>
        <Button color="red" onClick={() => blocker.proceed?.()}>
          {t("Leave")}
        </Button>
      </Group>
    </Modal>
  );
}
