import { Group, SegmentedControl, Select, Stack, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";

import { isMap, same } from "../../api/editing";
import { parseScalar, scalarText, type ScalarType, scalarType } from "../../api/exact";
import { ORIGINS } from "../../forms/completion";
import { useForm } from "../../forms/form";
import { t } from "../../i18n";
import { EXAMPLES, TYPE_CHOICES } from "../../variables/ValueField";
import { useEditor } from "../store";
import { useReach } from "./reach";

export function literalType(columnType = ""): ScalarType {
  if (/^(byte|short|integer|long|float|double|decimal)/.test(columnType)) return "number";
  return /^(date|timestamp)/.test(columnType) ? "date" : columnType === "boolean" ? "boolean" : "text";
}

interface Props {
  label: string;
  value: unknown;
  /** The column's. */
  usual: ScalarType;
  onChange: (value: unknown) => void;
  action?: ReactNode;
}

/** A literal of some type, or a variable. */
export function FilterValue({ label, value, usual, onChange, action }: Props) {
  const { readOnly } = useForm();
  const { variables } = useReach(useEditor(({ selected }) => selected) ?? undefined);
  const variable = isMap(value) ? scalarText(value.var) : undefined;
  // What is being typed is text until it is whole.
  const [typing, setTyping] = useState<{ text: string; type: ScalarType; value: unknown }>();
  const own = typing && same(typing.value, value) ? typing : undefined;
  const text = own?.text ?? scalarText(value);
  const type = own?.type ?? (text === "" ? usual : scalarType(value));
  function write(text: string, type: ScalarType) {
    const value = parseScalar(text, type) ?? text;
    setTyping({ text, type, value });
    onChange(value);
  }
  const groups = Object.entries(ORIGINS).map(([origin, group]) => ({
    group,
    items: variables.filter((each) => each.origin === origin).map(({ name }) => name),
  }));
  const unknown = variable && !variables.some(({ name }) => name === variable) ? [variable] : [];
  return (
    <Stack gap={4} role="group" aria-label={t("Source of {{name}}", { name: label })}>
      <Group justify="space-between" wrap="nowrap">
        <SegmentedControl
          size="xs"
          readOnly={readOnly}
          data={[
            { value: "literal", label: t("Literal value") },
            { value: "variable", label: t("Variable") },
          ]}
          value={variable === undefined ? "literal" : "variable"}
          onChange={(mode) => onChange(mode === "literal" ? "" : { var: "StartDate" })}
        />
        {action}
      </Group>
      {variable === undefined ? (
        <Group gap={6} wrap="nowrap" align="flex-start">
          <TextInput
            size="xs"
            flex={1}
            aria-label={label}
            readOnly={readOnly}
            placeholder={EXAMPLES[type]}
            value={text}
            error={
              text !== "" &&
              parseScalar(text, type) === undefined &&
              t("Write it as in {{example}}, or it stays text.", { example: EXAMPLES[type] })
            }
            onChange={({ target }) => write(target.value, type)}
          />
          <Select
            size="xs"
            w={110}
            aria-label={t("Type of {{name}}", { name: label })}
            readOnly={readOnly}
            allowDeselect={false}
            data={TYPE_CHOICES}
            value={type}
            onChange={(next) => write(text, next as ScalarType)}
          />
        </Group>
      ) : (
        <Select
          size="xs"
          aria-label={label}
          readOnly={readOnly}
          searchable
          allowDeselect={false}
          data={[...unknown, ...groups.filter(({ items }) => items.length)]}
          value={variable}
          onChange={(name) => name && onChange({ var: name })}
        />
      )}
    </Stack>
  );
}
