import { Badge, Group, Input, Paper, Table, Text } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";

import { uniqueKey } from "../api/bodies";
import type { Api } from "../api/client";
import { put, withKey } from "../api/editing";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { DataTable } from "../ui/DataTable";
import type { Draft } from "./draft";
import { NotLoaded } from "./NotLoaded";

const NOTES = [
  ["label", t("Label")],
  ["description", t("Description")],
] as const;

const HEADINGS = [
  { text: t("Name"), width: "26%" },
  { text: t("Type"), width: "16%" },
  { text: t("Label"), width: "22%" },
  { text: t("Description") },
];

/** Notes go by "NAME (Type)". Only the name is matched, since a column's type may have been widened since. */
function keyOfNote(keys: string[], { name, type }: Api["Column"]) {
  const named = (key: string) =>
    [key, key.replace(/ \((?:[^()]|\([^()]*\))*\)$/, "")].some((each) => each.toUpperCase() === name.toUpperCase());
  return keys.find(named) ?? `${name} (${type})`;
}

export function Columns({ id, draft, columns }: { id: number; draft: Draft; columns: Api["Column"][] }) {
  const mayEdit = useMay("editor");
  const { body, base } = draft;
  const notes = body.columns ?? {};
  const keys = Object.keys({ ...base.body.columns, ...notes });
  const unique = new Set(uniqueKey(body).map((name) => name.toUpperCase()));
  const annotate = (key: string, field: "label" | "description", text: string) =>
    draft.edit((table) => {
      const all = table.columns ?? {};
      put(all, key, withKey(all[key] ?? {}, field, text || undefined));
      put(table, "columns", all);
    });
  if (!columns.length) return <NotLoaded id={id} />;
  return (
    <Paper style={{ overflow: "hidden" }}>
      <DataTable headings={HEADINGS} verticalSpacing={6} layout="fixed" aria-label={t("Columns")}>
        {columns.map((column) => {
          const key = keyOfNote(keys, column);
          const note = notes[key] ?? {};
          return (
            <Table.Tr key={column.name}>
              <Table.Td>
                <Group gap="xs" wrap="nowrap">
                  <Text ff="monospace" fz={13} className="prose">
                    {column.name}
                  </Text>
                  {unique.has(column.name.toUpperCase()) && (
                    <Badge leftSection={<IconKey size={12} />}>{t("Key")}</Badge>
                  )}
                </Group>
              </Table.Td>
              <Table.Td ff="monospace" fz={13} c="dimmed">
                {column.type}
              </Table.Td>
              {NOTES.map(([field, label]) => (
                <Table.Td key={field} className="prose">
                  {mayEdit ? (
                    <Input
                      size="xs"
                      aria-label={`${label}: ${column.name}`}
                      value={note[field] ?? ""}
                      onChange={(event) => annotate(key, field, event.currentTarget.value)}
                    />
                  ) : (
                    note[field]
                  )}
                </Table.Td>
              ))}
            </Table.Tr>
          );
        })}
      </DataTable>
    </Paper>
  );
}
