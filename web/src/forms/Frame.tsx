import { Button, Group, Input, Stack } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";

import { t } from "../i18n";
import { IconButton } from "../ui/IconButton";
import { Remarks, under } from "../ui/remarks";
import { type FieldProps, useForm } from "./form";
import classes from "./forms.module.css";
import { keyLabel } from "./labels";

interface Props {
  field: Pick<FieldProps, "name" | "schema" | "path">;
  action?: ReactNode;
  /** Its parts show their own findings. */
  nests?: boolean;
  children?: ReactNode;
}

/** A field's label, key, description and findings. Each control inside names itself with `aria-label`. */
export function Frame({ field: { name, schema, path }, action, nests, children }: Props) {
  const { findings } = useForm();
  const key = String(path.at(-1));
  const label = keyLabel(key);
  const isSpelledOut = label.replaceAll(" ", "").toLowerCase() === key.replaceAll("_", "").toLowerCase();
  return (
    <Stack gap={4} role="group" aria-label={t("Option {{name}}", { name })}>
      <Group justify="space-between" wrap="nowrap" align="flex-end" gap="xs">
        <div>
          <div className={classes.label}>
            {label} {!isSpelledOut && <span className={classes.key}>{key}</span>}
          </div>
          {schema.description && <Input.Description>{schema.description}</Input.Description>}
        </div>
        {action}
      </Group>
      {children}
      {!nests && <Remarks findings={under(findings, path)} />}
    </Stack>
  );
}

export function AddButton({ label, text, onClick }: { label?: string; text?: string; onClick: () => void }) {
  if (useForm().readOnly) return null;
  return (
    <Button
      size="compact-xs"
      variant="subtle"
      flex="none"
      leftSection={<IconPlus size={14} />}
      aria-label={label}
      onClick={onClick}
    >
      {text ?? t("Add")}
    </Button>
  );
}

export function RemoveButton({ name, onClick }: { name: string; onClick: () => void }) {
  if (useForm().readOnly) return null;
  return <IconButton icon={IconX} size="sm" label={t("Remove {{name}}", { name })} onClick={onClick} />;
}
