/** A table's copies: how each stands, and the edits of their list. */
import { Divider, Group, Stack, Text } from "@mantine/core";
import { IconPencil, IconTrash } from "@tabler/icons-react";
import { useState } from "react";

import type { TableCopy } from "../api/bodies";
import type { Api } from "../api/client";
import { put, same } from "../api/editing";
import { useResources } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import type { Draft } from "../tables/draft";
import { AddButton, Card } from "../ui/controls";
import { IconButton } from "../ui/IconButton";
import { Findings, hasError, under, useErrorInView } from "../ui/remarks";
import { onceSaved } from "../ui/unsaved";
import { CopyFields, keysOf } from "./CopyFields";
import { CopyStanding } from "./CopyStanding";
import { copyLabel, copyName } from "./names";

export function Copies({ draft, states }: { draft: Draft; states: Api["CopyState"][] }) {
  const { base, body } = draft;
  const findings = draft.findingsOf("deliver");
  useErrorInView(findings);
  const mayEdit = useMay("editor");
  const ofClone = useResources("flow").data?.some(({ managed }) => base.id in (managed._origin?.tables ?? {}));
  const [opened, open] = useState<number>();
  const copies = body.deliver ?? [];
  function set(next: TableCopy[], editing?: number) {
    draft.edit((table) => put(table, "deliver", next));
    open(editing);
  }
  return (
    <Card
      title={t("Copies")}
      about={t("After each change, the table is delivered to these databases and files.")}
      action={mayEdit && <AddButton onClick={() => set([...copies, { table: "" }])}>{t("Add a copy")}</AddButton>}
    >
      {copies.map((copy, place) => {
        const own = under(findings, ["deliver", place]).map((each) => ({ ...each, where: each.where.slice(2) }));
        const isNew = !base.body.deliver?.some((saved) => same(saved, copy));
        const editing = mayEdit && (opened === place || isNew || hasError(own, []));
        const state = !isNew && states.find((each) => each.name === copyName(copy));
        const name = copyLabel(place);
        return (
          <Stack key={place} gap="xs" role="group" aria-label={name}>
            <Divider />
            <Group wrap="nowrap" gap={4}>
              <Text size="sm" fw={700} flex={1} miw={0} className="prose">
                {copy.table || copy.path ? copyName(copy) : t("Choose where this copy goes")}
              </Text>
              {mayEdit && !editing && (
                <IconButton icon={IconPencil} label={t("Edit {{name}}", { name })} onClick={() => open(place)} />
              )}
              {mayEdit && (
                <IconButton
                  icon={IconTrash}
                  label={t("Remove {{name}}", { name })}
                  onClick={() => set(copies.toSpliced(place, 1))}
                />
              )}
            </Group>
            {state && <CopyStanding key={state.name} id={base.id} state={state} />}
            <Findings findings={own.filter(({ where }) => !editing || !keysOf(copy).includes(String(where[0])))} />
            {editing && (
              <CopyFields copy={copy} findings={own} onChange={(next) => set(copies.with(place, next), place)} />
            )}
          </Stack>
        );
      })}
      <Divider />
      <Findings findings={findings.filter(({ where }) => where.length === 1)} />
      <Text size="sm" c="dimmed">
        {!copies.length
          ? onceSaved(base.body.deliver ?? [], copies, t("This table has no copies."))
          : ofClone
            ? t("A clone's table delivers nothing.")
            : t("Access rules do not reach a copy. One that is removed here stays where it is, with its rows.")}
      </Text>
    </Card>
  );
}
