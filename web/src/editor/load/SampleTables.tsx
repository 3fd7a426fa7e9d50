/** The simulator's rows: in the table before, in the source, and in the table after. */
import { Badge, Group, Table, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";

import type { LoadType } from "../../api/bodies";
import type { Api } from "../../api/client";
import { language, t } from "../../i18n";
import classes from "./Load.module.css";

const days = new Intl.DateTimeFormat(language, { day: "2-digit", month: "2-digit", timeZone: "UTC" });
export const day = (text: string) => days.format(new Date(text));

const STORIES = {
  same: t("no change"),
  changed: t("changed"),
  deleted: t("deleted"),
  new: t("new"),
};
const FATES = {
  kept: t("left alone"),
  rewritten: t("written again"),
  updated: t("updated"),
  inserted: t("inserted"),
  removed: t("removed"),
  swept: t("removed by the sync"),
  absent: t("never arrived"),
};
export const FAULTS = {
  outdated: t("Outdated"),
  duplicate: t("Duplicated"),
  extra: t("Left over"),
  missing: t("Missing"),
};

interface Line {
  row: Api["SampleRow"];
  note?: ReactNode;
  read?: boolean;
  gone?: boolean;
}

function Rows({ title, head, lines }: { title: string; head?: string; lines: Line[] }) {
  return (
    <div>
      <Text size="sm" fw={600}>
        {title}
      </Text>
      <Table
        aria-label={title}
        className={classes.rows}
        verticalSpacing={3}
        horizontalSpacing={8}
        highlightOnHover={false}
      >
        <Table.Thead>
          <Table.Tr>
            <Table.Th w={36}>{t("ID")}</Table.Th>
            <Table.Th w={66}>{t("Issued", {}, "column")}</Table.Th>
            <Table.Th w={74}>{t("Modified")}</Table.Th>
            <Table.Th w={64} ta="right">
              {t("Amount")}
            </Table.Th>
            <Table.Th pl="md">{head}</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {lines.map(({ row, note, read, gone }, place) => (
            <Table.Tr key={place} data-read={read || undefined} data-gone={gone || undefined}>
              <Table.Td>{row.id}</Table.Td>
              <Table.Td>{day(row.issued)}</Table.Td>
              <Table.Td>{day(row.modified)}</Table.Td>
              <Table.Td ta="right">{row.amount}</Table.Td>
              <Table.Td pl="md">{note}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

function story({ story, reached }: Api["SourceRow"], loadType: LoadType) {
  if (loadType === "Temporal")
    return `${STORIES[story]}, ${reached ? t("inside the window") : t("outside the window")}`;
  if (loadType === "Total" || story === "deleted") return STORIES[story];
  return `${STORIES[story]}, ${reached ? t("beyond the cursor") : t("behind the cursor")}`;
}

export function SampleTables({ shown, loadType }: { shown: Api["Simulation"]; loadType: LoadType }) {
  return (
    <>
      <Rows
        title={t("Table before, loaded on {{day}}", { day: day(shown.loadedOn) })}
        lines={shown.before.map((row) => ({ row }))}
      />
      <Rows
        title={t("Source on {{day}}: the query brings the rows in bold", { day: day(shown.runOn) })}
        head={t("What changed")}
        lines={shown.source.map((row) => ({
          row,
          note: story(row, loadType),
          read: row.reached && row.story !== "deleted",
          gone: row.story === "deleted",
        }))}
      />
      {shown.after && (
        <Rows
          title={t("Table after the run")}
          head={t("What happened")}
          lines={shown.after.map((row) => ({
            row,
            gone: ["removed", "swept", "absent"].includes(row.fate),
            note: (
              <Group gap={4} justify="space-between">
                {FATES[row.fate]}
                {row.fault && (
                  <Badge size="sm" color="red" leftSection={<IconAlertTriangle size={11} />}>
                    {FAULTS[row.fault]}
                  </Badge>
                )}
              </Group>
            ),
          }))}
        />
      )}
    </>
  );
}
