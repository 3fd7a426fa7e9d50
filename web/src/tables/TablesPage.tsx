import { Button, Group, Paper, SegmentedControl, Text } from "@mantine/core";
import { IconLock, IconSearchOff, IconSql, IconTable } from "@tabler/icons-react";
import { useMemo } from "react";
import { Link } from "react-router";

import { useRuleOwners } from "../access/rules";
import { tableIdsOf, uniqueKey } from "../api/bodies";
import { type Resource, useResources } from "../api/resources";
import { problemsOf, staleness, useHealth } from "../home/health";
import { TableStanding } from "../home/TableStanding";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { byName, matcher, SearchBox, useFilters } from "../ui/filters";
import { byteSize, count, folded } from "../ui/format";
import { Links } from "../ui/Links";
import { LongList } from "../ui/LongList";
import { Page } from "../ui/Page";
import { Empty, Failure, Loaded } from "../ui/states";
import { When } from "../ui/When";

const HEADINGS = [
  { text: t("Name") },
  { text: t("Rows"), width: 120, end: true },
  { text: t("Live size"), width: 110, end: true },
  { text: t("Retained"), width: 90, end: true },
  { text: t("Unique key"), width: "11%" },
  { text: t("Last load"), width: 170 },
  { text: t("Loaded by"), width: "15%" },
];

const MARK = { verticalAlign: -2, marginRight: 4 };

export default function TablesPage() {
  const tables = useResources("table");
  const actions = (
    <Button component={Link} to="/sql" variant="default" leftSection={<IconSql size={16} />}>
      {t("SQL console")}
    </Button>
  );
  const toFlows = (
    <Button component={Link} to="/flows">
      {t("Go to the flows")}
    </Button>
  );
  return (
    <Page title={t("Tables")} actions={actions}>
      <Loaded query={tables}>
        {(all) =>
          all.length ? (
            <Tables tables={all} />
          ) : (
            <Paper>
              <Empty icon={IconTable} title={t("No tables yet")} action={toFlows}>
                {t("A table is made in a flow's editor, from the rows that the flow brings.")}
              </Empty>
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}

function Tables({ tables }: { tables: Resource<"table">[] }) {
  const flows = useResources("flow").data;
  const health = useHealth();
  const owners = useRuleOwners();
  const isViewer = !useMay("editor");
  const withheld = (id: number) =>
    isViewer &&
    owners.has(id) && <small>{owners.get(id)?.body.access?.length ? t("Not shown to you") : t("Closed to you")}</small>;
  const [filters, change] = useFilters();
  const search = filters.get("q") ?? "";
  const order = filters.get("order") === "stalest" ? "stalest" : "";
  const entries = useMemo(() => {
    const fresh = new Map(health.data?.tables.map((each) => [each.tableId, each]));
    const writers = new Map(tables.map(({ id }) => [id, [] as Resource<"flow">[]]));
    for (const flow of flows ?? []) for (const id of tableIdsOf(flow.body)) writers.get(id)?.push(flow);
    return tables
      .map(({ id, body }) => {
        const text = folded(`${body.nome}\n${body.description ?? ""}`);
        return { id, body, text, fresh: fresh.get(id), writers: writers.get(id) ?? [] };
      })
      .sort((one, other) => (order && staleness(one.fresh, other.fresh)) || byName(one.body.nome, other.body.nome));
  }, [tables, flows, health.data, order]);
  const matches = matcher(search);
  const shown = entries.filter(({ id, text }) => matches(text) || search === `table:${id}`);
  return (
    <>
      <Group gap="xs" wrap="nowrap">
        <SearchBox value={search} onChange={(q) => change({ q })} hint={t("Search by name or description")} />
        <SegmentedControl
          aria-label={t("Sort")}
          value={order || "name"}
          onChange={(value) => change({ order: value === "name" ? "" : value })}
          data={[
            { value: "name", label: t("By name") },
            { value: "stalest", label: t("Stalest first") },
          ]}
        />
        <Text size="sm" c="dimmed" ml="auto" role="status">
          {t("{{shown}} of {{all}}", { shown: count(shown.length), all: count(tables.length) })}
        </Text>
      </Group>
      <Failure error={health.error} retry={health.refetch} />
      {shown.length ? (
        <LongList key={order + search} label={t("Tables")} headings={HEADINGS} items={shown}>
          {({ id, body, fresh, writers }) => (
            <>
              <td>
                {owners.has(id) && (
                  <IconLock
                    size={14}
                    role="img"
                    aria-label={t("Access rules")}
                    title={t("Access rules")}
                    style={MARK}
                  />
                )}
                <Link to={`/tables/${id}`} title={body.nome}>
                  {body.nome}
                </Link>
                <small>{body.description}</small>
              </td>
              <td data-end>{fresh?.rows == null ? withheld(id) || "–" : count(fresh.rows)}</td>
              <td data-end>{fresh?.liveBytes == null ? "–" : byteSize(fresh.liveBytes)}</td>
              <td data-end>{fresh?.retainedBytes == null ? "–" : byteSize(fresh.retainedBytes)}</td>
              <td>{uniqueKey(body).join(", ") || "–"}</td>
              <td>
                {fresh?.loadedWhen || fresh?.rows ? (
                  <When at={fresh.loadedWhen} />
                ) : (
                  fresh && <small>{t("Never loaded")}</small>
                )}
                {fresh && (
                  <small>
                    <TableStanding table={fresh} problems={problemsOf(health.data, "table", id)} />
                  </small>
                )}
              </td>
              <td>
                <Links to="/flows" items={writers} />
              </td>
            </>
          )}
        </LongList>
      ) : (
        <Paper>
          <Empty icon={IconSearchOff} title={t("No table matches")}>
            {t("Try other words, or fewer.")}
          </Empty>
        </Paper>
      )}
    </>
  );
}
