/** The fields that an option's `x-editor` asks for. */
import { Anchor, Autocomplete, Select } from "@mantine/core";
import { Link } from "react-router";

import { credentialType, historyOf, tableIdOf } from "../../api/bodies";
import { scalarText } from "../../api/exact";
import { useKinds } from "../../api/kinds";
import { useResources } from "../../api/resources";
import { CodeField } from "../../forms/CodeField";
import type { Language } from "../../forms/completion";
import { type FieldProps, useForm } from "../../forms/form";
import { Frame } from "../../forms/Frame";
import { LearningNote, useOnFocus } from "../../forms/learning";
import { ListInput, placeholderOf } from "../../forms/scalars";
import { type Schema, typesOf } from "../../forms/schema";
import { t } from "../../i18n";
import { under } from "../../ui/remarks";
import { useNodeTables, useTableColumns, useTenantTables } from "./columns";
import { useReach } from "./reach";
import { useSelectedNode } from "./selected";
import { SqlField } from "./SqlField";

/** The tables whose columns the option's `x-columns` names. */
function useOffered({ "x-columns": whose }: Schema) {
  const node = useSelectedNode();
  const { inputs, variables } = useReach(node?.internalId);
  const ids = whose === "inputs" ? inputs : typeof whose === "number" ? inputs.slice(whose, whose + 1) : [];
  const { tables, ...learning } = useNodeTables(ids);
  const stored = useTableColumns(whose === "table" && node ? tableIdOf(node) : undefined);
  return { tables: whose === "table" ? [{ name: "input", columns: stored }] : tables, learning, variables };
}

export function CodeOption(field: FieldProps) {
  const { name, schema, path, value, onChange } = field;
  const { readOnly, findings } = useForm();
  const node = useSelectedNode();
  const credential = useResources("credential").data?.find(({ body }) => body.key === node?.options?.Credential);
  const { tables, learning, variables } = useOffered(schema);
  const language = schema["x-editor"] as Language;
  const isSqlNode = language === "sql" && schema["x-columns"] === "inputs";
  const first = isSqlNode ? tables.slice(0, 1) : [];
  const inputs = [...tables, ...first.map((each) => ({ ...each, name: "input" }))];
  // An input wins over a table of its name.
  const stored = useTenantTables(isSqlNode ? scalarText(value) : undefined).filter(
    (each) => !inputs.some((input) => input.name.toLowerCase() === each.name.toLowerCase()),
  );
  const words = { variables, tables: [...inputs, ...stored] };
  const code = {
    label: name,
    value: scalarText(value),
    onChange: readOnly ? undefined : (text: string) => onChange(text || undefined),
    findings: under(findings, path),
    placeholder: placeholderOf(schema),
  };
  return (
    <Frame field={field}>
      {schema["x-columns"] === "source" ? (
        <SqlField {...code} credentialId={credential?.id} nodeId={node?.internalId} />
      ) : (
        <CodeField {...code} language={language} words={words} learning={learning} />
      )}
    </Frame>
  );
}

export function ColumnsOption(field: FieldProps) {
  const { readOnly } = useForm();
  const { tables, learning } = useOffered(field.schema);
  const offered = [...new Set(tables.flatMap(({ columns }) => columns.map(({ name }) => name)))];
  const focus = useOnFocus(learning);
  return (
    <Frame field={field}>
      <div {...(!readOnly && focus)}>
        {typesOf(field.schema).includes("array") ? (
          <ListInput field={field} offered={offered} />
        ) : (
          <Autocomplete
            aria-label={field.name}
            readOnly={readOnly}
            data={offered}
            value={scalarText(field.value)}
            onChange={(text) => field.onChange(text || undefined)}
          />
        )}
      </div>
      <LearningNote learning={learning} />
    </Frame>
  );
}

export function CredentialOption(field: FieldProps) {
  const { readOnly } = useForm();
  const node = useSelectedNode();
  const { variables } = useReach(node?.internalId);
  const type = useKinds().data?.nodes.find(({ name }) => name === node?.kind)?.credentialType;
  const types = field.schema["x-credential-types"] ?? (type ? [type] : undefined);
  const { data } = useResources("credential");
  const keys = (data ?? []).flatMap(({ body }) => (!types || types.includes(credentialType(body)) ? body.key : []));
  // A file node takes one only for a Path on a server, whose scheme tells the type.
  const lacking = field.schema["x-credential-types"]
    ? types?.find((each) => scalarText(node?.options?.Path).toLowerCase().startsWith(`${each}://`))
    : (type ?? "");
  const text = scalarText(field.value);
  const named = variables.flatMap(({ name, origin }) => (origin === "system" ? [] : `var-${name}`));
  return (
    <Frame field={field}>
      <Autocomplete
        aria-label={field.name}
        readOnly={readOnly}
        placeholder={t("Choose or type")}
        data={[...new Set([...keys, ...(text.startsWith("var") ? named : [])])]}
        filter={keys.includes(text) ? ({ options }) => options : undefined}
        value={text}
        onChange={(next) => field.onChange(next || undefined)}
      />
      {data && !keys.length && lacking !== undefined && !readOnly && (
        <Anchor component={Link} to={`/credentials/new?type=${lacking}`} target="_blank" size="xs">
          {t("There is no credential of this type yet. Add one")}
        </Anchor>
      )}
    </Frame>
  );
}

/** A node that `reads` is offered the tables' histories too. */
export function TableSelect({
  field,
  onChoose,
  reads,
}: {
  field: FieldProps;
  onChoose: (id: number) => void;
  reads?: boolean;
}) {
  const choices = (useResources("table").data ?? [])
    .flatMap(({ id, body }) => [{ id, nome: body.nome }, (reads && historyOf(id, body)) || []].flat())
    .map(({ id, nome }) => ({ value: String(id), label: nome }));
  const text = field.value === 0 ? "" : scalarText(field.value);
  const unknown = text && !choices.some(({ value }) => value === text) ? [{ value: text, label: text }] : [];
  return (
    <Select
      aria-label={field.name}
      readOnly={useForm().readOnly}
      searchable
      allowDeselect={false}
      limit={100}
      placeholder={t("Choose a table")}
      nothingFoundMessage={t("No table has this name")}
      data={[...unknown, ...choices]}
      value={text || null}
      onChange={(id) => id && id !== text && onChoose(Number(id))}
    />
  );
}

export function TableOption(field: FieldProps) {
  return (
    <Frame field={field}>
      <TableSelect field={field} onChoose={field.onChange} reads />
    </Frame>
  );
}
