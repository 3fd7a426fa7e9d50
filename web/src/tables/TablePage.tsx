import { Badge, Button, Paper, Tabs } from "@mantine/core";
import { IconLock, IconTableOff } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense, useEffect, useRef } from "react";
import { Link, useParams } from "react-router";

import { Access } from "../access/Access";
import { useRuleOwners } from "../access/rules";
import { useViewAs, ViewAsBanner } from "../access/ViewAs";
import { Closed } from "../access/withheld";
import { type Resource, useResources } from "../api/resources";
import { Copies } from "../copies/Copies";
import { Attention } from "../home/Attention";
import { problemsOf, useHealth } from "../home/health";
import { t } from "../i18n";
import { useKept } from "../saving/edits";
import { RemovedNote, useIsRemoved } from "../saving/RemovedNote";
import { useMay } from "../shell/session";
import { useFilters } from "../ui/filters";
import { Page } from "../ui/Page";
import { Empty, Failure, Loaded, Loading } from "../ui/states";
import { Columns } from "./Columns";
import { useDraft } from "./draft";
import { Facts } from "./Facts";
import { History } from "./History";
import { Preview } from "./Preview";
import { isClosed, refreshTable, storedQuery, useFreshness } from "./queries";
import { SaveBar } from "./SaveBar";
import { Settings } from "./Settings";
import { TableActions } from "./TableActions";

const Lineage = lazy(() => import("./Lineage"));

const TABS = {
  preview: t("Preview"),
  columns: t("Columns"),
  settings: t("Key and checks"),
  access: t("Access"),
  copies: t("Copies"),
  history: t("History"),
  lineage: t("Lineage"),
};

export default function TablePage() {
  const id = Number(useParams().id);
  const tables = useResources("table");
  const table = useKept(tables.data, id);
  if (table) return <Table key={id} table={table} />;
  const back = (
    <Button component={Link} to="/tables" variant="default">
      {t("All tables")}
    </Button>
  );
  return (
    <Page title={t("Table")}>
      <Loaded query={tables}>
        {() =>
          tables.isFetching ? (
            <Loading />
          ) : (
            <Paper>
              <Empty icon={IconTableOff} title={t("There is no such table")} action={back}>
                {t("The table may have been removed. Look for it in the list.")}
              </Empty>
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}

function Table({ table }: { table: Resource<"table"> }) {
  const { id, body } = table;
  const draft = useDraft(table);
  const removed = useIsRemoved("table", id);
  const stored = useQuery(storedQuery(id));
  const isViewer = !useMay("editor");
  const rules = useRuleOwners().get(id)?.body.access;
  const ruled = Boolean(rules);
  const closed = isViewer && (rules?.length === 0 || Boolean(stored.data && isClosed(stored.data)));
  const [filters, change] = useFilters();
  const tab = Object.keys(TABS).find((each) => each === filters.get("tab")) ?? "preview";
  const asOf = (tab === "preview" && Number(filters.get("asOf"))) || undefined;
  const [asUser] = useViewAs();
  const fresh = useFreshness().data?.find((each) => each.tableId === id);
  const problems = problemsOf(useHealth().data, "table", id);

  // Asking for freshness opens no table, so only that is polled.
  const mark = fresh && `${fresh.changedWhen} ${fresh.loadedWhen}`;
  const seen = useRef(mark);
  useEffect(() => {
    if (seen.current && seen.current !== mark) void refreshTable(id);
    seen.current = mark;
  }, [id, mark]);

  return (
    <Page
      title={body.nome}
      badge={
        <>
          {body.table_type === "datalake" && <Badge>{t("Datalake")}</Badge>}
          {ruled && (
            <Badge color="gray" leftSection={<IconLock size={12} />}>
              {t("Access rules")}
            </Badge>
          )}
        </>
      }
      about={body.description}
      back={{ to: "/tables", label: t("Tables") }}
      actions={<TableActions table={table} asOf={asOf} asUser={asUser} closed={closed} />}
    >
      <ViewAsBanner>{t("The preview and exports hold only what the saved rules let them see.")}</ViewAsBanner>
      {removed ? <RemovedNote kind="table" id={id} /> : <Failure error={stored.error} retry={stored.refetch} />}
      {problems.length > 0 && <Attention problems={problems} />}
      <Facts table={table} stored={stored.data} fresh={fresh} />
      <Tabs value={tab} onChange={(next) => change({ tab: next ?? "" })} keepMounted={false}>
        <Tabs.List mb="md">
          {Object.entries(TABS).map(([value, label]) => (
            <Tabs.Tab key={value} value={value}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value="preview">
          {closed ? <Closed /> : <Preview id={id} ruled={ruled} asOf={asOf} onAsOf={(run) => change({ asOf: run })} />}
        </Tabs.Panel>
        <Tabs.Panel value="columns">
          {closed ? (
            <Closed />
          ) : stored.data ? (
            <Columns id={id} draft={draft} columns={stored.data.columns} />
          ) : (
            stored.isPending && <Loading />
          )}
        </Tabs.Panel>
        <Tabs.Panel value="settings">
          <Settings draft={draft} stored={stored.data} />
        </Tabs.Panel>
        <Tabs.Panel value="access">
          <Access key={draft.base.version} draft={draft} stored={stored.data} />
        </Tabs.Panel>
        <Tabs.Panel value="copies">
          <Copies key={draft.base.version} draft={draft} states={fresh?.copies ?? []} />
        </Tabs.Panel>
        <Tabs.Panel value="history">
          <History id={id} />
        </Tabs.Panel>
        <Tabs.Panel value="lineage">
          <Suspense fallback={<Loading />}>
            <Lineage id={id} />
          </Suspense>
        </Tabs.Panel>
      </Tabs>
      {draft.dirty && <SaveBar draft={draft} />}
    </Page>
  );
}
