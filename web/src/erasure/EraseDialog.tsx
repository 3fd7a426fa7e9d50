/** Erasing rows: it shows what would go, asks, and names what was not reached. The values are kept nowhere. */
import { Alert, Button, Group, Modal, Select, Stack, Text, TextInput } from "@mantine/core";
import { IconCheck, IconTrash } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, call, long } from "../api/client";
import { queries } from "../api/queries";
import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { storedQuery } from "../tables/queries";
import { AddButton } from "../ui/controls";
import { confirmed } from "../ui/feedback";
import { FormModal } from "../ui/FormModal";
import { IconButton } from "../ui/IconButton";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { Erasures } from "./Erasures";
import { Reach } from "./Reach";

type Pair = [column: string, value: string];

export function EraseDialog({ table: { id, body }, onClose }: { table: Resource<"table">; onClose: () => void }) {
  const stored = useQuery(storedQuery(id));
  const names = stored.data?.columns.map(({ name }) => name) ?? [];
  const [pairs, setPairs] = useState<Pair[]>([["", ""]]);
  const send = (dryRun: boolean) =>
    call(
      api.POST("/tables/{table_id}/erasures", {
        params: { path: { table_id: id } },
        body: { where: Object.fromEntries(pairs), dryRun },
        ...long(),
      }),
    );
  const trial = useAction({ mutationFn: () => send(true), gcTime: 0 });
  const erase = useAction({
    mutationFn: () => send(false),
    gcTime: 0,
    onSettled() {
      // Previews, samples and logs that were fetched before may hold the rows.
      queries.removeQueries({ type: "inactive" });
      void queries.invalidateQueries();
    },
  });
  // What is erased is always what was last shown.
  function change(next: Pair[]) {
    setPairs(next);
    trial.reset();
    erase.reset();
  }
  // Asked apart, so that a second Enter or click on the form erases nothing.
  async function confirm() {
    const consequence = t("Undo cannot bring them back, and later loads leave them out.");
    if (await confirmed(t("Erase these rows for good?"), consequence, t("Erase for good"))) erase.mutate();
  }
  const title = t("Erase rows from {{name}}", { name: body.nome });
  const nothing = t("No row has that value, or had it in a version that is kept. Nothing was changed.");
  if (erase.data) {
    return (
      <Modal opened title={title} size="lg" onClose={onClose} closeOnClickOutside={false}>
        <Stack>
          <Alert color={erase.data.matched ? "green" : "gray"} icon={<IconCheck />} py="xs">
            {erase.data.matched ? t("The rows were erased, and later loads leave them out.") : nothing}
          </Alert>
          {erase.data.matched && <Reach erased={erase.data} />}
          <Button ml="auto" onClick={onClose}>
            {t("Done")}
          </Button>
        </Stack>
      </Modal>
    );
  }
  const found = trial.data?.matched ? trial.data : undefined;
  return (
    <FormModal
      title={title}
      size="lg"
      verb={found ? t("Erase…") : t("Show what would go")}
      color={found && "red"}
      busy={trial.isPending || erase.isPending}
      blocked={!pairs.flat().every(Boolean)}
      onSubmit={() => (found ? confirm() : trial.mutate())}
      // Its reply is the only place that names what was not reached.
      onClose={() => erase.isPending || onClose()}
    >
      <Text size="sm">
        {t("Rows that have all of these values leave the table, its earlier versions, its history and its copies.")}
      </Text>
      {pairs.map(([column, value], place) => (
        <Group key={place} gap="xs" align="flex-end" wrap="nowrap">
          <Select
            label={t("Column")}
            searchable
            allowDeselect={false}
            disabled={erase.isPending}
            data={names.filter((name) => name === column || !pairs.some(([taken]) => taken === name))}
            value={column || null}
            onChange={(name) => change(pairs.with(place, [name ?? "", value]))}
          />
          <TextInput
            label={t("Value")}
            flex={1}
            autoComplete="off"
            spellCheck={false}
            disabled={erase.isPending}
            value={value}
            onChange={(event) => change(pairs.with(place, [column, event.currentTarget.value]))}
          />
          {pairs.length > 1 && !erase.isPending && (
            <IconButton icon={IconTrash} label={t("Remove")} onClick={() => change(pairs.toSpliced(place, 1))} />
          )}
        </Group>
      ))}
      {!found && pairs.length < names.length && (
        <Group>
          <AddButton onClick={() => change([...pairs, ["", ""]])}>{t("Add a column")}</AddButton>
        </Group>
      )}
      <Failure error={stored.error ?? erase.error ?? trial.error} />
      {trial.data && !found && (
        <Alert color="gray" py="xs">
          {trial.data.id ? t("Erasure {{id}} has removed those rows already.", { id: trial.data.id }) : nothing}
        </Alert>
      )}
      {found ? <Reach erased={found} /> : <Erasures id={id} />}
    </FormModal>
  );
}
