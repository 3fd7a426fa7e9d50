import { Alert, Modal, Radio, Stack, TagsInput, Text } from "@mantine/core";
import { IconInfoCircle } from "@tabler/icons-react";
import { useState } from "react";

import { type FlowBody, type TableBody, tableIdsOf } from "../../api/bodies";
import { failedAs } from "../../api/client";
import { type Change, type Resource, resourceOf, saveResources } from "../../api/resources";
import { KEY_TYPES, MODES } from "../../flows/loads";
import { LearningNote } from "../../forms/learning";
import { t } from "../../i18n";
import { sayDone } from "../../ui/feedback";
import { DialogButtons } from "../../ui/FormModal";
import { Failure } from "../../ui/states";
import { useAction } from "../../ui/useAction";
import { rebase, useEditorStore } from "../store";
import { useColumns } from "./columns";
import { defaultsOf, loadChoices, modeOf, refusalOf } from "./pairs";

function keyed(table: TableBody, unique: boolean, columns: string[]): TableBody {
  if (unique) return { ...table, key_type: "unique", key_columns: columns };
  if (table.key_type !== "unique") return table;
  const body: TableBody = { ...table, key_type: "duplicate" };
  delete body.key_columns;
  return body;
}

/** The key is the table's, so it is saved at once: alone if it can be, else with the flow. */
export function KeyDialog({ latest, onClose }: { latest: Resource<"table">; onClose: () => void }) {
  const store = useEditorStore();
  const [table] = useState(latest);
  const wasUnique = table.body.key_type === "unique";
  const [unique, setUnique] = useState(wasUnique);
  const [columns, setColumns] = useState(table.body.key_columns ?? []);
  /** The flow as it has to be saved with this key. */
  const [together, setTogether] = useState<FlowBody>();
  const { columns: known, learning } = useColumns(table.id);

  async function fitted() {
    const { saved, body } = store.getState();
    const choices = await loadChoices(saved.id, tableIdsOf(body), unique === wasUnique ? undefined : table.id);
    const stays = body.write_mode && !refusalOf(choices, body.load_type, body.write_mode);
    const defaults = defaultsOf(choices, body.load_type);
    // With a default for each of its tables, no one mode can be written.
    return stays || defaults.length > 1 ? body : { ...body, write_mode: modeOf(choices, { ...body, write_mode: "" }) };
  }

  const save = useAction({
    mutationFn: async () => {
      const { saved } = store.getState();
      const changes: Change[] = [
        { kind: "table", id: table.id, version: table.version, body: keyed(table.body, unique, columns) },
      ];
      if (together) changes.push({ kind: "flow", id: saved.id, version: saved.version, body: together });
      try {
        const stored = (await saveResources(changes)).resources.find(({ ref }) => ref[0] === "flow");
        if (together && stored) rebase(store, resourceOf<"flow">(stored));
      } catch (error) {
        const errors = failedAs(error, "invalid")
          ? error.problem.findings.filter((each) => each.severity === "error")
          : [];
        const ofFlow = errors.every(
          ({ ref, code }) => code === "default-mode-changes" || (ref[0] === "flow" && ref[1] === saved.id),
        );
        if (together || !errors.length || !ofFlow) throw error;
        return setTogether(await fitted());
      }
      sayDone(together ? t("The table and the flow were saved.") : t("The table's key was saved."));
      onClose();
    },
  });
  const changing = (change: () => void) => {
    change();
    setTogether(undefined);
    save.reset();
  };
  return (
    <Modal opened onClose={onClose} title={t("Key of the table {{table}}", { table: table.body.nome })} size="lg">
      <Stack>
        <Radio.Group
          label={t("Key type")}
          value={unique ? "unique" : "duplicate"}
          onChange={(value) => changing(() => setUnique(value === "unique"))}
        >
          <Stack gap="xs" mt={6}>
            {Object.entries(KEY_TYPES).map(([value, { label, about }]) => (
              <Radio key={value} value={value} label={label} description={about} />
            ))}
          </Stack>
        </Radio.Group>
        {unique && (
          <TagsInput
            label={t("Key columns")}
            description={t("All the columns that tell one row from another. With too few, different rows become one.")}
            data={known}
            onFocus={learning.load}
            value={columns}
            onChange={(chosen) => changing(() => setColumns(chosen))}
          />
        )}
        {unique && <LearningNote learning={learning} />}
        {together && (
          <Alert icon={<IconInfoCircle />}>
            {t("This key changes how the flow writes, so both must be saved together, with the flow's other edits.")}
            {together.write_mode && (
              <Text size="sm" fw={600} mt={4}>
                {t("Write mode")}: {MODES[together.write_mode].label}
              </Text>
            )}
          </Alert>
        )}
        <Failure error={save.error} />
        <DialogButtons
          verb={together ? t("Save the table and the flow") : t("Save the key")}
          busy={save.isPending}
          blocked={unique && !columns.length}
          onPress={() => save.mutate()}
          onClose={onClose}
        />
      </Stack>
    </Modal>
  );
}
