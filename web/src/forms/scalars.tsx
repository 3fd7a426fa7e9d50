/** The fields for one value, or a list of them. */
import { PasswordInput, Select, TagsInput, Textarea, TextInput } from "@mantine/core";

import { scalarText } from "../api/exact";
import { t } from "../i18n";
import { type FieldProps, useForm } from "./form";
import { Frame } from "./Frame";
import { choiceName } from "./labels";
import { resolved, type Schema, typed } from "./schema";

/** The default; an example is told apart from one. */
export function placeholderOf({ default: usual, examples }: Schema) {
  const text = (value: unknown) => [value].flat().map(scalarText).join(", ");
  if (text(usual) && text(usual) !== "{}") return text(usual);
  return text(examples?.[0]) ? t("e.g. {{example}}", { example: text(examples?.[0]) }) : undefined;
}

export function TextField(field: FieldProps) {
  const { name, schema, value, required, onChange } = field;
  const shared = {
    "aria-label": name,
    "aria-required": required,
    readOnly: useForm().readOnly,
    spellCheck: false,
    placeholder: placeholderOf(schema),
    value: scalarText(value),
    onChange: ({ target }: { target: { value: string } }) =>
      onChange(target.value === "" ? undefined : typed(target.value, schema, value)),
  };
  // An input would drop the line breaks of a text that has some.
  const lines = schema["x-editor"] === "lines" || shared.value.includes("\n");
  return (
    <Frame field={field}>
      {lines ? <Textarea {...shared} autosize minRows={3} maxRows={12} /> : <TextInput {...shared} />}
    </Frame>
  );
}

export function SecretField(field: FieldProps) {
  return (
    <Frame field={field}>
      <PasswordInput
        aria-label={field.name}
        autoComplete="new-password"
        readOnly={useForm().readOnly}
        placeholder={t("Blank keeps what is stored")}
        value={scalarText(field.value)}
        onChange={({ target }) => field.onChange(target.value || undefined)}
        onPaste={(event) => {
          // The input would drop the line breaks of a private key.
          const text = event.clipboardData.getData("text");
          if (!text.trim().includes("\n")) return;
          event.preventDefault();
          field.onChange(text);
        }}
      />
    </Frame>
  );
}

export function ChoiceField(field: FieldProps) {
  const { name, schema, value, required, onChange } = field;
  const { readOnly, variables } = useForm();
  const choices = [...(schema.enum ?? [true, false]), ...variables.map((each) => `{${each}}`)];
  const byText = new Map([...choices, value ?? ""].map((each) => [scalarText(each), each]));
  byText.delete("");
  return (
    <Frame field={field}>
      <Select
        aria-label={name}
        readOnly={readOnly}
        data={[...byText.keys()].map((text) => ({ value: text, label: choiceName(text) }))}
        placeholder={choiceName(scalarText(schema.default)) || t("Choose")}
        clearable={!required}
        clearButtonProps={{ "aria-label": t("Clear {{name}}", { name }) }}
        allowDeselect={!required}
        value={scalarText(value) || null}
        onChange={(text) => onChange(text === null ? undefined : byText.get(text))}
      />
    </Frame>
  );
}

export function ListInput({ field, offered }: { field: FieldProps; offered?: string[] }) {
  const { name, schema, value, required, onChange } = field;
  const { readOnly, root } = useForm();
  const items: unknown[] = value == null ? [] : [value].flat();
  const item = (text: string) =>
    items.find((each) => scalarText(each) === text) ?? typed(text, resolved(schema.items ?? {}, root));
  const empty = required && !schema.minItems ? [] : undefined;
  return (
    <TagsInput
      aria-label={name}
      readOnly={readOnly}
      data={offered && [...new Set(offered)]}
      splitChars={[]}
      placeholder={items.length ? undefined : offered ? t("Choose or type") : t("Type a value and press Enter")}
      value={items.map(scalarText)}
      onChange={(texts) => onChange(texts.length ? texts.map(item) : empty)}
    />
  );
}

export function ListField(field: FieldProps) {
  return (
    <Frame field={field}>
      <ListInput field={field} />
    </Frame>
  );
}
