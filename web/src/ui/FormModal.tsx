import { Button, Group, Modal, Stack } from "@mantine/core";
import { useModals } from "@mantine/modals";
import { type ReactNode, use } from "react";

import { t } from "../i18n";
import { ShutOutContext } from "../shell/session";

interface Buttons {
  verb: string;
  color?: string;
  busy: boolean;
  blocked?: boolean;
  onClose: () => void;
}

/** Without `onPress`, the verb submits the form around it. */
export function DialogButtons({ verb, color, busy, blocked, onClose, onPress }: Buttons & { onPress?: () => void }) {
  return (
    <Group justify="flex-end" gap="xs">
      <Button variant="default" onClick={onClose}>
        {t("Cancel")}
      </Button>
      <Button type={onPress ? "button" : "submit"} color={color} loading={busy} disabled={blocked} onClick={onPress}>
        {verb}
      </Button>
    </Group>
  );
}

interface Props extends Buttons {
  title: string;
  size?: string | number;
  onSubmit: () => void;
  children: ReactNode;
}

/** A short form. A stray click beside it does not throw away what was typed. */
export function FormModal({ title, size, onSubmit, children, ...buttons }: Props) {
  // Escape then answers the question that stands over the form.
  const isAsking = useModals().modals.length > 0;
  const isShutOut = use(ShutOutContext);
  return (
    <Modal
      opened
      title={title}
      size={size}
      onClose={buttons.onClose}
      closeOnClickOutside={false}
      closeOnEscape={!isAsking && !isShutOut}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!buttons.busy) onSubmit();
        }}
      >
        <Stack>
          {children}
          <DialogButtons {...buttons} />
        </Stack>
      </form>
    </Modal>
  );
}
