/** A sink's table: one that is there, or a new one. */
import { Anchor, Button, Select, Stack, TagsInput, Text, TextInput } from "@mantine/core";
import { IconTablePlus } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import { uniqueKey } from "../../api/bodies";
import { createResource, type Resource, useResourceMap } from "../../api/resources";
import { type FieldProps, useForm } from "../../forms/form";
import { Frame } from "../../forms/Frame";
import { LearningNote, useOnFocus } from "../../forms/learning";
import { t } from "../../i18n";
import { sayDone } from "../../ui/feedback";
import { folded } from "../../ui/format";
import { FormModal } from "../../ui/FormModal";
import { Remarks } from "../../ui/remarks";
import { Failure } from "../../ui/states";
import { useAction } from "../../ui/useAction";
import { useEditor, useEditorStore } from "../store";
import { useNodeColumns } from "./columns";
import { TableSelect } from "./editors";

export function SinkTable(field: FieldProps) {
  const store = useEditorStore();
  const { readOnly } = useForm();
  const tables = useResourceMap("table");
  const [creating, setCreating] = useState(false);
  const [nodeId] = useState(store.getState().selected ?? "");
  const table = tables.get(Number(field.value));
  function bind(chosen: Resource<"table"> | undefined) {
    store.getState().edit((body) => {
      const node = body.nodes.Processors.find(({ internalId }) => internalId === nodeId);
      if (!node || !chosen) return;
      const Mode = chosen.body.table_type === "datalake" ? "Datalake" : "Datawarehouse";
      node.options = { ...node.options, TableID: chosen.id, Mode };
      body.table = { ...body.table, id: chosen.id, nome: chosen.body.nome };
    });
  }
  const key = table && uniqueKey(table.body).join(", ");
  return (
    <Frame field={{ ...field, schema: { description: t("The table that receives the rows.") } }} nests={!field.value}>
      <TableSelect field={field} onChoose={(id) => bind(tables.get(id))} />
      {!field.value && (
        <Remarks findings={[{ severity: "warning", message: t("No table yet. Choose one, or create it.") }]} />
      )}
      {table && (
        <Text size="xs" c="dimmed">
          {key ? t("Unique key: {{columns}}", { columns: key }) : t("No unique key")}
          {" · "}
          <Anchor component={Link} to={`/tables/${table.id}`} inherit>
            {t("Open the table")}
          </Anchor>
        </Text>
      )}
      {!readOnly && (
        <Button
          variant={table ? "default" : "light"}
          size="xs"
          w="fit-content"
          leftSection={<IconTablePlus size={16} />}
          onClick={() => setCreating(true)}
        >
          {t("Create table")}
        </Button>
      )}
      {creating && <NewTable nodeId={nodeId} onMade={bind} onClose={() => setCreating(false)} />}
    </Frame>
  );
}

function NewTable(props: { nodeId: string; onMade: (table: Resource<"table">) => void; onClose: () => void }) {
  const originFlowId = useEditor(({ saved }) => saved.id);
  const flowName = useEditor(({ body }) => body.nome);
  const [nome, setNome] = useState(
    () =>
      folded(flowName)
        .match(/[a-z\d]+/g)
        ?.join("_") ?? "",
  );
  const [type, setType] = useState<"table" | "datalake">("table");
  const [chosen, setChosen] = useState<string[]>([]);
  const { columns, ...learning } = useNodeColumns(props.nodeId);
  const focus = useOnFocus(learning);
  const key = type === "table" ? chosen : [];
  const lacking = key.filter((name) => columns.length && !columns.some((each) => folded(each) === folded(name)));
  const create = useAction({
    mutationFn: () =>
      createResource("table", {
        nome: nome.trim(),
        table_type: type,
        key_type: key.length ? "unique" : "duplicate",
        key_columns: key,
        originFlowId,
      }),
    onSuccess(table) {
      props.onMade(table);
      props.onClose();
      sayDone(t("Table {{name}} was created. Save the flow to keep it bound.", { name: table.body.nome }));
    },
  });
  return (
    <FormModal
      title={t("Create table")}
      verb={t("Create")}
      busy={create.isPending}
      blocked={!nome.trim() || lacking.length > 0}
      onSubmit={create.mutate}
      onClose={props.onClose}
    >
      <TextInput label={t("Name")} data-autofocus value={nome} onChange={({ target }) => setNome(target.value)} />
      <Select
        label={t("Type")}
        allowDeselect={false}
        data={[
          { value: "table", label: t("Table") },
          { value: "datalake", label: "Datalake" },
        ]}
        value={type}
        onChange={(next) => setType(next === "datalake" ? next : "table")}
      />
      {type === "table" && (
        <Stack gap={4}>
          <TagsInput
            label={t("Unique key")}
            description={t("The table holds one row for each key. Without one, rows may repeat.")}
            placeholder={t("Choose or type")}
            data={columns}
            value={chosen}
            error={lacking.length > 0 && t("The input has no column {{name}}.", { name: lacking.join(", ") })}
            {...focus}
            onChange={setChosen}
          />
          <LearningNote learning={learning} />
        </Stack>
      )}
      <Failure error={create.error} />
    </FormModal>
  );
}
