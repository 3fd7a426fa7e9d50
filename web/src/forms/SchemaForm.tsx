/** A form made from a JSON Schema. It changes only the key that is edited, and keeps those that it does not know. */
import { Button, Group, Stack, Text } from "@mantine/core";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { type ComponentType, type ReactNode, useState } from "react";

import { isMap, withKey } from "../api/editing";
import { isScalar } from "../api/exact";
import { t } from "../i18n";
import { type Path, Remarks, under } from "../ui/remarks";
import { type FieldProps, type Form, FormContext, useForm } from "./form";
import classes from "./forms.module.css";
import { AddButton, Frame, RemoveButton } from "./Frame";
import { FreeField } from "./FreeField";
import { MapField } from "./MapField";
import { fieldName, keyLabel } from "./labels";
import { ChoiceField, ListField, SecretField, TextField } from "./scalars";
import { keysInOrder, fitted, resolved, type Schema, typesOf, type Values } from "./schema";

interface Props {
  schema: Schema;
  values: Values;
  onChange: (values: Values, key: string) => void;
  /** Further fields, to stand above the folded ones. */
  children?: ReactNode;
}

export function SchemaForm({ schema, values, onChange, children, ...form }: Props & Partial<Omit<Form, "root">>) {
  return (
    <FormContext value={{ root: schema, readOnly: false, findings: [], variables: [], editors: {}, ...form }}>
      <Fields schema={resolved(schema, schema)} path={[]} values={values} onChange={onChange}>
        {children}
      </Fields>
    </FormContext>
  );
}

function Fields({ schema, path, values, onChange, children }: Props & { path: Path }) {
  const form = useForm();
  const [open, setOpen] = useState(false);
  // A field stays where it was when it is filled or emptied.
  const [filled] = useState(() => Object.keys(values).filter((key) => values[key] != null));
  const { first, further } = keysInOrder(schema, values);
  const findings = under(form.findings, path);
  function written(key: string) {
    const alias = schema.properties?.[key]?.["x-alias"];
    return alias && values[alias] && !values[key] ? alias : key;
  }
  const known = [...first, ...further].map(written);
  const others = Object.keys(values).filter((key) => !known.includes(key) && values[key] != null && values[key] !== "");
  const above = [...first, ...further.filter((key) => filled.includes(key)), ...others];
  const folded = further.filter((key) => !filled.includes(key));
  const below = folded.filter((key) => open || values[key] != null || under(findings, [...path, key]).length);
  const shown = [...above, ...below].map(written);

  function field(key: string) {
    const name = written(key);
    const own = resolved(schema.properties?.[key] ?? {}, form.root);
    const Field = fieldFor(own, values[name], form);
    function change(value: unknown) {
      const next = withKey(values, name, value);
      onChange(name === "Type" && schema["x-by-type"] && value ? fitted(schema, next) : next, name);
    }
    const required = schema.required?.includes(key) ?? false;
    return (
      <Field
        key={key}
        name={fieldName(name)}
        schema={own}
        path={[...path, name]}
        required={required}
        value={values[name]}
        onChange={change}
      />
    );
  }
  return (
    <Stack gap="sm">
      <Remarks findings={findings.filter(({ where }) => !shown.includes(String(where[path.length])))} />
      {above.map(field)}
      {children}
      {folded.length > 0 && (
        <Button
          variant="subtle"
          color="gray"
          size="compact-sm"
          w="fit-content"
          px={4}
          c="dimmed"
          fw={500}
          aria-expanded={open}
          leftSection={open ? <IconChevronDown size={16} /> : <IconChevronRight size={16} />}
          onClick={() => setOpen(!open)}
        >
          {t("More options")}
        </Button>
      )}
      {below.map(field)}
    </Stack>
  );
}

/** A value that does not have its schema's shape gets the field that can show any. */
function fieldFor(schema: Schema, value: unknown, { editors, root }: Form): ComponentType<FieldProps> {
  const types = typesOf(schema);
  const only = types.length === 1 ? types[0] : undefined;
  const hinted = editors[schema["x-editor"] ?? ""];
  if (schema.writeOnly) return SecretField;
  if (only === "object") {
    if (value != null && !isMap(value)) return FreeField;
    return hinted ?? (schema.properties ? ObjectField : MapField);
  }
  if (only === "array") {
    const items = value ?? [];
    const item = resolved(schema.items ?? {}, root);
    if (!Array.isArray(items)) return FreeField;
    if (item.properties) return items.every(isMap) ? ObjectsField : FreeField;
    return isPlain(item) && items.every(isScalar) ? (hinted ?? ListField) : FreeField;
  }
  if (!isScalar(value ?? null)) return FreeField;
  if (hinted) return hinted;
  if (schema.enum || only === "boolean") return ChoiceField;
  return isPlain(schema) ? TextField : FreeField;
}

function isPlain(schema: Schema) {
  const types = typesOf(schema);
  return types.length > 0 && !types.includes("object") && !types.includes("array");
}

function ObjectField(field: FieldProps) {
  const { name, schema, path, value, onChange } = field;
  const action = isMap(value) ? (
    <RemoveButton name={name} onClick={() => onChange(undefined)} />
  ) : (
    <AddButton label={t("Add {{name}}", { name })} onClick={() => onChange({})} />
  );
  return (
    <Frame field={field} action={action} nests={isMap(value)}>
      {isMap(value) && (
        <div className={classes.nest}>
          <Fields schema={schema} path={path} values={value} onChange={(next) => onChange(next)}>
            {path.at(-1) === "Auth" && (
              <Text size="xs" c="dimmed">
                {t(
                  "A password or token typed here is encrypted when you save. Any editor can then use it at this host, but cannot read it or send it elsewhere. A secret variable named here can be read by any editor, unless an admin bound it to hosts.",
                )}
              </Text>
            )}
          </Fields>
        </div>
      )}
    </Frame>
  );
}

function ObjectsField(field: FieldProps) {
  const { name, schema, path, value, onChange } = field;
  const { root, findings } = useForm();
  const items = Array.isArray(value) ? value.filter(isMap) : [];
  const change = (next: Values[]) => onChange(next.length ? next : undefined);
  const add = <AddButton label={t("Add to {{name}}", { name })} onClick={() => change([...items, {}])} />;
  return (
    <Frame field={field} action={add} nests>
      {items.map((item, place) => (
        <div key={place} className={classes.card} role="group" aria-label={`${name} ${place + 1}`}>
          <Group justify="space-between">
            <Text size="xs" c="dimmed">{`${keyLabel(String(path.at(-1)))} ${place + 1}`}</Text>
            <RemoveButton
              name={`${name} ${place + 1}`}
              onClick={() => change(items.filter((_item, at) => at !== place))}
            />
          </Group>
          <Fields
            schema={resolved(schema.items ?? {}, root)}
            path={[...path, place]}
            values={item}
            onChange={(next) => change(items.map((old, at) => (at === place ? next : old)))}
          />
        </div>
      ))}
      <Remarks findings={under(findings, path).filter(({ where }) => where.length === path.length)} />
    </Frame>
  );
}
