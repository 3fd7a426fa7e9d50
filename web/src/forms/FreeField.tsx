/** For what no other field can show whole. */
import { SegmentedControl, Textarea } from "@mantine/core";
import { useState } from "react";

import { parseScalar } from "../api/exact";
import { t } from "../i18n";
import { useDrafted } from "./drafted";
import { type FieldProps, useForm } from "./form";
import { Frame } from "./Frame";
import { typesOf } from "./schema";

const MONOSPACE = { input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13 } };

function parsed(text: string): { value: unknown } | undefined {
  // A number is read from its own digits, which a float might round.
  const exact = (_key: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source !== String(value)
      ? (parseScalar(context?.source ?? "", "number") ?? value)
      : value;
  try {
    return { value: text.trim() ? JSON.parse(text, exact) : undefined };
  } catch {
    return undefined;
  }
}

export function JsonInput({ name, value, onChange }: Pick<FieldProps, "name" | "value" | "onChange">) {
  const [text, setText] = useDrafted(value, () => JSON.stringify(value, null, 2) ?? "");
  return (
    <Textarea
      aria-label={name}
      flex={1}
      autosize
      maxRows={14}
      spellCheck={false}
      styles={MONOSPACE}
      readOnly={useForm().readOnly}
      placeholder="JSON"
      value={text}
      error={!parsed(text) && t("This is not JSON yet, and would be saved as text.")}
      onChange={({ target }) => {
        // What is saved is what is seen, never an earlier value.
        const read = parsed(target.value) ?? { value: target.value };
        setText(target.value, read.value);
        onChange(read.value);
      }}
    />
  );
}

export function FreeField(field: FieldProps) {
  const { name, schema, value, onChange } = field;
  const { readOnly } = useForm();
  const types = typesOf(schema);
  const takesText = !types.length || types.includes("string") || typeof value === "string";
  const [wantsJson, setWantsJson] = useState(value != null && typeof value !== "string");
  const json = wantsJson || !takesText || (value != null && typeof value !== "string");
  function choose(mode: string) {
    setWantsJson(mode === "json");
    if (mode === "text" && value != null && typeof value !== "string") onChange(JSON.stringify(value));
    if (mode === "json" && typeof value === "string") onChange(parsed(value)?.value ?? value);
  }
  const modes = [
    { value: "text", label: t("Text") },
    { value: "json", label: "JSON" },
  ];
  const action = takesText && !readOnly && (
    <SegmentedControl size="xs" flex="none" data={modes} value={json ? "json" : "text"} onChange={choose} />
  );
  return (
    <Frame field={field} action={action}>
      {json ? (
        <JsonInput {...field} />
      ) : (
        <Textarea
          aria-label={name}
          autosize
          maxRows={14}
          styles={MONOSPACE}
          readOnly={readOnly}
          value={String(value ?? "")}
          onChange={({ target }) => onChange(target.value || undefined)}
        />
      )}
    </Frame>
  );
}
