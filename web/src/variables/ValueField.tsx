import { Group, Select, TextInput } from "@mantine/core";
import { useState } from "react";

import { same } from "../api/editing";
import { parseScalar, type Scalar, scalarText, type ScalarType, scalarType } from "../api/exact";
import { t } from "../i18n";

export const VALUE_TYPES: Record<ScalarType, string> = {
  text: t("Text"),
  number: t("Number"),
  date: t("Date"),
  boolean: t("True or false"),
};
export const TYPE_CHOICES = Object.entries(VALUE_TYPES).map(([value, label]) => ({ value, label }));
export const EXAMPLES = { text: "", number: "1234.50", date: "2026-08-11", boolean: "true" };

interface Props {
  label: string;
  value: Scalar | undefined;
  /** Undefined if it is blank, but for a text. */
  onChange: (value: Scalar | undefined) => void;
}

/** An empty text is a value too. */
export function setValue(holder: { value?: Scalar }, value: Scalar | undefined) {
  if (value === undefined) delete holder.value;
  else holder.value = value;
}

/** A value and its type. What does not fit the type is passed on as text, so that what is saved is what is seen. */
export function ValueField({ label, value, onChange }: Props) {
  const [typed, setTyped] = useState<{ type: ScalarType; text: string; value: Scalar | undefined }>();
  const { type, text } =
    typed && same(typed.value, value) ? typed : { type: scalarType(value), text: scalarText(value) };
  function change(type: ScalarType, text: string) {
    const value = text === "" && type !== "text" ? undefined : (parseScalar(text, type) ?? text);
    setTyped({ type, text, value });
    onChange(value);
  }
  const misfit = text !== "" && type !== scalarType(value);
  const error = misfit ? t("Write it as in {{example}}, or it stays text.", { example: EXAMPLES[type] }) : "";
  return (
    <Group gap="xs" wrap="nowrap" align="flex-start" flex={1}>
      <Select
        aria-label={t("Type of {{name}}", { name: label })}
        w={130}
        flex="none"
        allowDeselect={false}
        data={TYPE_CHOICES}
        value={type}
        onChange={(to) => change(to as ScalarType, to === "boolean" && text !== "false" ? "true" : text)}
      />
      {type === "boolean" ? (
        <Select
          aria-label={label}
          flex={1}
          allowDeselect={false}
          data={["true", "false"]}
          value={text}
          onChange={(to) => change(type, to ?? "true")}
        />
      ) : (
        <TextInput
          ref={(field) => field?.setCustomValidity(error)}
          aria-label={label}
          flex={1}
          placeholder={type === "text" && value == null ? "null" : EXAMPLES[type]}
          error={error}
          value={text}
          onChange={(event) => change(type, event.target.value)}
        />
      )}
    </Group>
  );
}
