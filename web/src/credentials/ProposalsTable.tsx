import { Anchor, Badge, Checkbox, Group, Paper, Table, Text } from "@mantine/core";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { EXTRACTIONS, MODES } from "../flows/loads";
import { t } from "../i18n";
import { count, sentence } from "../ui/format";

/** The client gives a pair as a list. */
export type Proposed = Omit<Api["ProposedTable"], "place"> & { place: string[] };

const MOST_SHOWN = 150;

export function labelOf(place: string[]) {
  return place.filter(Boolean).join(".");
}

interface Props {
  tables: Proposed[];
  chosen: Set<Proposed>;
  onChoose: (chosen: Set<Proposed>) => void;
}

export function ProposalsTable({ tables, chosen, onChoose }: Props) {
  const free = tables.filter(({ load, discovered }) => load && !discovered);
  const all = free.length > 0 && free.every((table) => chosen.has(table));
  const choose = (some: Proposed[], wanted: boolean) =>
    onChoose(new Set(wanted ? [...chosen, ...some] : [...chosen].filter((table) => !some.includes(table))));
  return (
    <Paper mah="58vh" style={{ overflow: "auto" }}>
      <Table stickyHeader horizontalSpacing="sm">
        <Table.Thead>
          <Table.Tr>
            <Table.Th w={1}>
              <Checkbox
                size="xs"
                aria-label={t("Choose all")}
                disabled={!free.length}
                checked={all}
                indeterminate={!all && free.some((table) => chosen.has(table))}
                onChange={() => choose(free, !all)}
              />
            </Table.Th>
            <Table.Th>{t("Source table")}</Table.Th>
            <Table.Th ta="right">{t("Rows")}</Table.Th>
            <Table.Th>{t("Load")}</Table.Th>
            <Table.Th>{t("Unique key")}</Table.Th>
            <Table.Th w="40%">{t("Why")}</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {tables.slice(0, MOST_SHOWN).map((table) => (
            <Table.Tr key={JSON.stringify(table.place)}>
              <Table.Td>
                <Checkbox
                  size="xs"
                  aria-label={labelOf(table.place)}
                  disabled={!free.includes(table)}
                  checked={chosen.has(table)}
                  onChange={({ target }) => choose([table], target.checked)}
                />
              </Table.Td>
              <Cells table={table} chosen={chosen.has(table)} />
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {(tables.length > MOST_SHOWN || !tables.length) && (
        <Text c="dimmed" size="sm" ta="center" p="md">
          {tables.length
            ? t("And {{more}} more. Search to see them.", { more: count(tables.length - MOST_SHOWN) })
            : t("Nothing matches. Try fewer letters.")}
        </Text>
      )}
    </Paper>
  );
}

function Cells({ table, chosen }: { table: Proposed; chosen: boolean }) {
  const { place, view, rows, load, reason, discovered, flowId } = table;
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
        {load ? `${EXTRACTIONS[load.loadType].label} · ${MODES[load.writeMode].label}` : "–"}
        <Text size="xs" c="dimmed">
          {load?.column}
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
        <Text size="xs" c="dimmed">
          {chosen && load?.check}
        </Text>
      </Table.Td>
    </>
  );
}
