import { Button, Group, Modal, Stack } from "@mantine/core";
import type { ReactNode } from "react";

import { t } from "../i18n";

interface Props {
  title: string;
  verb: string;
  busy: boolean;
  blocked?: boolean;
  size?: string;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A short form. A stray click beside it does not throw away what was typed. */
export function FormModal({ title, verb, busy, blocked, size, onSubmit, onClose, children }: Props) {
  return (
    <Modal opened title={title} size={size} onClose={onClose} closeOnClickOutside={false}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) onSubmit();
        }}
      >
        <Stack>
          {children}
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={onClose}>
              {t("Cancel")}
            </Button>
            <Button type="submit" loading={busy} disabled={blocked}>
              {verb}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
