import { Anchor, Badge, Checkbox, Group, Paper, Table, Text } from "@mantine/core";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { CHANGES, EXTRACTIONS, MODES } from "../flows/loads";
import { t } from "../i18n";
import { DataTable } from "../ui/DataTable";
import { count, sentence } from "../ui/format";
import { Message } from "../ui/Message";

/** The client gives a pair as a list. */
export type Proposed = Omit<Api["ProposedTable"], "place"> & { place: string[] };

const HEADINGS = [
  { text: t("Source table") },
  { text: t("Rows"), end: true },
  { text: t("Load") },
  { text: t("Unique key") },
  { text: t("Why"), width: "40%" },
];
const MOST_SHOWN = 150;

export function labelOf(place: string[]) {
  return place.filter(Boolean).join(".");
}

function keyOf({ place }: Proposed) {
  return JSON.stringify(place);
}

interface Props {
  tables: Proposed[];
  /** How many more the database has. */
  leftOut: number;
  /** Each is a place, as JSON. */
  chosen: Set<string>;
  onChoose: (chosen: Set<string>) => void;
}

export function ProposalsTable({ tables, leftOut, chosen, onChoose }: Props) {
  const more = Math.max(0, tables.length - MOST_SHOWN) + leftOut;
  const free = tables.filter(({ load, discovered }) => load && !discovered);
  const all = free.length > 0 && free.every((table) => chosen.has(keyOf(table)));
  function choose(some: Proposed[], wanted: boolean) {
    const keys = some.map(keyOf);
    onChoose(new Set(wanted ? [...chosen, ...keys] : [...chosen].filter((key) => !keys.includes(key))));
  }
  const chooseAll = (
    <Checkbox
      size="xs"
      aria-label={t("Choose all")}
      disabled={!free.length}
      checked={all}
      indeterminate={!all && free.some((table) => chosen.has(keyOf(table)))}
      onChange={() => choose(free, !all)}
    />
  );
  return (
    <Paper mah="58vh" style={{ overflow: "auto" }}>
      <DataTable
        headings={[{ text: t("Choose all"), width: 1, control: chooseAll }, ...HEADINGS]}
        stickyHeader
        horizontalSpacing="sm"
      >
        {tables.slice(0, MOST_SHOWN).map((table) => (
          <Table.Tr key={keyOf(table)}>
            <Table.Td>
              <Checkbox
                size="xs"
                aria-label={labelOf(table.place)}
                disabled={!free.includes(table)}
                checked={chosen.has(keyOf(table))}
                onChange={({ target }) => choose([table], target.checked)}
              />
            </Table.Td>
            <Cells table={table} chosen={chosen.has(keyOf(table))} />
          </Table.Tr>
        ))}
      </DataTable>
      {(more > 0 || !tables.length) && (
        <Text c="dimmed" size="sm" ta="center" p="md">
          {tables.length
            ? t("And {{more}} more. Search to see them.", { more: count(more) })
            : t("Nothing matches. Try fewer letters.")}
        </Text>
      )}
    </Paper>
  );
}

function Cells({ table, chosen }: { table: Proposed; chosen: boolean }) {
  const { place, view, rows, load, reason, discovered, flowId, newColumns, readsAll } = table;
  const names = newColumns.join(", ");
  return (
    <>
      <Table.Td fw={500}>
        <Group gap="xs">
          {labelOf(place)}
          {view && <Badge color="gray">{t("SQL view")}</Badge>}
        </Group>
      </Table.Td>
      <Table.Td ta="right">{rows == null ? "–" : count(rows)}</Table.Td>
      <Table.Td>
        {load && !discovered ? `${EXTRACTIONS[load.loadType].label} · ${MODES[load.writeMode].label}` : "–"}
        <Text size="xs" c="dimmed">
          {!discovered && (load?.column ?? (load?.loadType === "Incremental" && CHANGES.version.label))}
        </Text>
      </Table.Td>
      <Table.Td>{load?.key.join(", ") || "–"}</Table.Td>
      <Table.Td>
        {flowId ? (
          <Anchor component={Link} to={`/flows/${flowId}`} size="sm">
            {t("Has a flow already")}
          </Anchor>
        ) : discovered ? (
          t("Has a flow already")
        ) : (
          sentence(reason)
        )}
        {names && (
          <Text size="xs" fw={600} className="prose">
            {readsAll
              ? t("New columns, which its next load adds: {{names}}", { names })
              : t("Columns that its table lacks: {{names}}. To load them, edit the flow.", { names })}
          </Text>
        )}
        <Text size="xs" c="dimmed">
          {chosen && load && <Message of={load} field="check" />}
        </Text>
      </Table.Td>
    </>
  );
}
