/** What a run did or would do: its message, warnings, counts and rows. */
import { Alert, Anchor, Badge, Code, Group, Stack, Table, Tabs, Text } from "@mantine/core";
import { IconAlertTriangle, IconBan, IconCheck, IconHandStop } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { useResourceMap } from "../api/resources";
import { copiesPage, DELIVERY_FAILED } from "../copies/names";
import { t } from "../i18n";
import { sqlPage } from "../tables/actions";
import { DataTable } from "../ui/DataTable";
import { count } from "../ui/format";
import { advises } from "../ui/marks";
import { Message } from "../ui/Message";
import { RowsTable } from "../ui/RowsTable";
import { STATUSES } from "../ui/StatusBadge";
import type { Run } from "./calls";
import { contextText } from "./contexts";
import { doubtsOf, inOwnLanguage } from "./words";

const CHANGES: Record<string, string> = {
  inserted: t("Inserted"),
  updated: t("Updated"),
  deleted: t("Deleted"),
  missing: t("Missing"),
  different: t("Different"),
  extra: t("Extra"),
};

/** `children` are the next steps. */
export function Verdict({ run, children }: { run: Run; children?: ReactNode }) {
  const usual = run.status === "succeeded" ? IconCheck : run.status === "cancelled" ? IconBan : IconAlertTriangle;
  const doubted = run.status === "failed" && doubtsOf(run).length > 0;
  const Icon = run.braked || doubted ? IconHandStop : usual;
  const brake = run.dryRun ? t("The brake would stop this run") : t("The brake stopped this run");
  const doubt = run.dryRun ? t("A doubt would stop this run") : t("A doubt stopped this run");
  return (
    <Alert color={STATUSES[run.status].color} icon={<Icon />} title={doubted ? doubt : run.braked ? brake : undefined}>
      <Text size="sm" className="prose">
        {/* A repair has its button among the next steps. */}
        <Message of={inOwnLanguage(run)} from={children && advises(run, "repair") ? undefined : run} />
      </Text>
      {children && (
        <Group gap="xs" mt="xs">
          {children}
        </Group>
      )}
    </Alert>
  );
}

/** Less those that the run's message says already. */
function warningsOf(run: Run) {
  return run.warnings.filter((each) => !run.message.includes(each.message));
}

/** Of a run that is `withheld` there are only their codes. */
export function Warnings({ run }: { run: Run }) {
  return (run.withheld ? run.warnings : warningsOf(run)).map(({ code, accepted, doubt, ...warning }, place) => (
    <Alert key={place} color={accepted ? "gray" : doubt ? "red" : "yellow"} icon={<IconAlertTriangle />} py="xs">
      <Text size="sm" className="prose">
        <Code>{code}</Code>{" "}
        <Badge color={doubt && !accepted ? "red" : "gray"} component="span">
          {accepted ? t("Accepted") : doubt ? t("Doubt") : t("Notice")}
        </Badge>{" "}
        {!run.withheld && <Message of={warning} from={run} asIs />}
      </Text>
      {code === DELIVERY_FAILED && <CopiesLinks run={run} />}
    </Alert>
  ));
}

function CopiesLinks({ run }: { run: Run }) {
  const tables = useResourceMap("table");
  return run.tables
    .filter(({ id }) => tables.get(id)?.body.deliver?.length)
    .map(({ id, nome }) => (
      <Anchor key={id} component={Link} to={copiesPage(id)} size="sm" mr="md">
        {t("See the copies of {{name}}", { name: nome })}
      </Anchor>
    ));
}

export function Figures(props: { label: string; heads: string[]; rows: [ReactNode, ...(number | string)[]][] }) {
  return (
    <DataTable headings={props.heads.map((text, place) => ({ text, end: place > 0 }))} aria-label={props.label}>
      {props.rows.map(([name, ...figures], row) => (
        <Table.Tr key={row}>
          <Table.Td className="prose">{name}</Table.Td>
          {figures.map((figure, place) => (
            <Table.Td key={place} ta="right" c={figure === 0 ? "dimmed" : undefined} style={{ whiteSpace: "nowrap" }}>
              {typeof figure === "number" ? count(figure) : figure}
            </Table.Td>
          ))}
        </Table.Tr>
      ))}
    </DataTable>
  );
}

export function TableCounts({ run, linksToSql }: { run: Run; linksToSql?: boolean }) {
  if (!run.tables.length) return null;
  const changes = [t("Inserted"), t("Updated"), t("Deleted"), t("Unchanged"), t("Repeated keys")];
  return (
    <Figures
      label={t("Rows by table")}
      heads={[t("Table"), ...changes, t("Rows after")]}
      rows={run.tables.map(({ id, nome, inserted, updated, deleted, unchanged, duplicates, rows, identical }) => [
        <>
          <Anchor component={Link} to={`/tables/${id}`} size="sm">
            {nome}
          </Anchor>
          {linksToSql && !run.dryRun && (
            <Anchor component={Link} to={sqlPage(id, { asOf: run.jobId })} size="xs" display="block" w="fit-content">
              {t("Query its rows after this run")}
            </Anchor>
          )}
          {identical && (
            <Text size="xs" c="dimmed">
              {t("The same rows arrived, so the table did not change.")}
            </Text>
          )}
        </>,
        ...[inserted, updated, deleted, unchanged, duplicates, rows],
      ])}
    />
  );
}

export function Months({ run }: { run: Run }) {
  const tables = useResourceMap("table");
  const name = ({ tableId, column, month }: Api["Month"]) => {
    const when = month ? contextText(`Temporal:Month:${month.slice(5, 7)}-${month.slice(0, 4)}`) : t("No date");
    return `${when} · ${tables.get(tableId)?.body.nome ?? tableId}.${column}`;
  };
  return (
    <Figures
      label={t("Differences by month")}
      heads={[t("Month"), t("Missing"), t("Extra"), t("Different")]}
      rows={run.months.map((each) => [name(each), each.missing, each.extra, each.different])}
    />
  );
}

export function Samples({ run }: { run: Run }) {
  const tables = useResourceMap("table");
  if (!run.samples.length) return null;
  const several = new Set(run.samples.map((each) => each.tableId)).size > 1;
  const name = ({ tableId, change, doubt }: Api["Sample"]) =>
    (several ? `${tables.get(tableId)?.body.nome ?? tableId}: ` : "") +
    (doubt ? t("In doubt: {{code}}", { code: doubt }) : (CHANGES[change] ?? change));
  const first = Math.max(
    0,
    run.samples.findIndex(({ doubt }) => doubt),
  );
  return (
    <Tabs key={run.jobId} defaultValue={String(first)} keepMounted={false}>
      <Tabs.List>
        {run.samples.map((sample, place) => (
          <Tabs.Tab key={place} value={String(place)}>
            {name(sample)}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {run.samples.map((sample, place) => (
        <Tabs.Panel key={place} value={String(place)} pt="xs">
          <Stack gap={4}>
            <RowsTable {...sample} label={t("Sample rows")} height={240} />
            <Text size="xs" c="dimmed">
              {t("A sample: there may be more such rows.")}
            </Text>
          </Stack>
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
