import { Button, Group, Modal, Stack } from "@mantine/core";
import type { ReactNode } from "react";

import { t } from "../../i18n";

interface Props {
  title: string;
  verb: string;
  color?: string;
  busy: boolean;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog({ title, verb, color, busy, onSubmit, onClose, children }: Props) {
  return (
    <Modal opened onClose={onClose} size={520} title={title}>
      <Stack
        component="form"
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) onSubmit();
        }}
      >
        {children}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose}>
            {t("Cancel")}
          </Button>
          <Button type="submit" color={color} loading={busy}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
