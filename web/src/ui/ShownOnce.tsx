import { ActionIcon, Alert, Button, Group, Modal, Stack, Textarea, Tooltip } from "@mantine/core";
import { IconCheck, IconCopy, IconEyeOff } from "@tabler/icons-react";
import { type ReactNode, useRef, useState } from "react";

import { t } from "../i18n";

export function Copyable({ label, about, text }: { label: string; about?: string; text: string }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [copied, setCopied] = useState<string>();
  async function copy() {
    field.current?.select();
    // Over plain http there is no clipboard API.
    if (isSecureContext) await navigator.clipboard.writeText(text);
    else if (!document.execCommand("copy")) return;
    setCopied(text);
  }
  return (
    <Textarea
      ref={field}
      label={label}
      description={about}
      value={text}
      readOnly
      autosize
      maxRows={12}
      styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13, wordBreak: "break-all" } }}
      rightSectionPointerEvents="all"
      rightSection={
        <Tooltip label={copied === text ? t("Copied") : t("Copy")}>
          <ActionIcon
            variant="subtle"
            color="gray"
            aria-label={t("Copy: {{what}}", { what: label })}
            onClick={() => copy().catch(() => setCopied(undefined))}
          >
            {copied === text ? <IconCheck size={16} /> : <IconCopy size={16} />}
          </ActionIcon>
        </Tooltip>
      }
    />
  );
}

/** For a token that has just been issued. */
export function ShownOnce(props: { title: string; token: string; onClose: () => void; children?: ReactNode }) {
  return (
    <Modal
      opened
      size="lg"
      title={props.title}
      onClose={props.onClose}
      closeOnClickOutside={false}
      closeOnEscape={false}
    >
      <Stack>
        <Alert color="yellow" icon={<IconEyeOff />}>
          {t("Copy the token now: it is shown only this once.")}
        </Alert>
        <Copyable label={t("Token")} text={props.token} />
        {props.children}
        <Group justify="flex-end">
          <Button onClick={props.onClose}>{t("I have copied it")}</Button>
        </Group>
      </Stack>
    </Modal>
  );
}
