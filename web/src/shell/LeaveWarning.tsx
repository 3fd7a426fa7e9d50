import { Button, Group, Modal, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useBlocker } from "react-router";

import { t } from "../i18n";

/** Asks before unsaved edits are left. A navigation that replaces the page, as after a save, passes. */
export function LeaveWarning({ when }: { when: boolean }) {
  const blocker = useBlocker(
    ({ currentLocation: from, nextLocation: to, historyAction }) =>
      when && from.pathname !== to.pathname && historyAction !== "REPLACE",
  );
  useWindowEvent("beforeunload", (event) => when && event.preventDefault());
  return (
    <Modal opened={blocker.state === "blocked"} onClose={() => blocker.reset?.()} title={t("Leave without saving?")}>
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
