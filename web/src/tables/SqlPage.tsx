import { Prec } from "@codemirror/state";
import { type EditorView, keymap, ViewPlugin } from "@codemirror/view";
import { Alert, Button, Group, Kbd, Paper, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconPlayerPlay, IconPlayerStop, IconSql } from "@tabler/icons-react";
import { useCallback, useEffect, useMemo, useRef, useState } from "react";

import { useViewAs, ViewAsBanner, ViewAsField } from "../access/ViewAs";
import { Withheld } from "../access/withheld";
import { api, type Api, call, failedAs, long, tenantId } from "../api/client";
import { useResources } from "../api/resources";
import { t } from "../i18n";
import { useMe } from "../shell/session";
import { CodeEditor } from "../ui/CodeEditor";
import { useFilters } from "../ui/filters";
import { count, duration, rowCount } from "../ui/format";
import { plainMessage } from "../ui/Message";
import { Page } from "../ui/Page";
import { RowsTable } from "../ui/RowsTable";
import { Empty, Failure, Loaded, Loading, worded } from "../ui/states";
import { useAction } from "../ui/useAction";
import type { View } from "./actions";
import { AsOfBanner, AsOfField, useAsOf } from "./AsOf";
import { completion, firstQuery, type SqlTable, sqlTables } from "./sqlNames";
import { SqlTables } from "./SqlTables";

const MOST_ROWS = 5000;

export default function SqlPage() {
  const query = useResources("table");
  const tables = useMemo(() => sqlTables(query.data ?? []), [query.data]);
  return (
    <Page
      title={t("SQL console")}
      about={t("One SELECT over the tenant's tables, in DuckDB's dialect. It changes nothing.")}
      actions={
        <>
          <AsOfField />
          <ViewAsField />
        </>
      }
    >
      <ViewAsBanner>{t("Queries read only what they may see.")}</ViewAsBanner>
      <AsOfBanner />
      <Loaded query={query}>{() => <Console tables={tables} />}</Loaded>
    </Page>
  );
}

/** The text outlives a reload. One that a link brought is kept only once it is edited, so the link costs no work. */
function useText(tables: SqlTable[]) {
  const key = `sql:${tenantId}:${useMe().id}`;
  const [address, setAddress] = useFilters();
  const [text, setText] = useState(() => {
    const table = tables.find(({ id }) => String(id) === address.get("table"));
    return table ? firstQuery(table, address.getAll("repeated")) : (localStorage.getItem(key) ?? "");
  });
  function change(next: string) {
    setText(next);
    localStorage.setItem(key, next);
    if (address.has("table")) setAddress({ table: "", repeated: "" });
  }
  return [text, change] as const;
}

function Console({ tables }: { tables: SqlTable[] }) {
  const [text, setText] = useText(tables);
  const editor = useRef<EditorView>(null);
  const stopper = useRef<AbortController>(null);
  const [asUser] = useViewAs();
  const [asOf] = useAsOf();
  const query = useAction({
    mutationFn: async (asked: { sql: string } & View) => {
      stopper.current?.abort();
      const { signal } = (stopper.current = new AbortController());
      const start = performance.now();
      const rows = await call(api.POST("/sql", { body: { ...asked, limit: MOST_ROWS }, ...long(signal) }));
      return { rows, took: performance.now() - start };
    },
  });
  const { mutate, reset } = query;
  // One view's result never stands under another's banner, even for a frame.
  const isOfThisView = query.variables?.asUser === asUser && query.variables?.asOf === asOf;
  const { data, error, isPending }: Partial<typeof query> = isOfThisView ? query : {};
  useEffect(
    () => () => {
      stopper.current?.abort();
      reset();
    },
    [stopper, reset, asUser, asOf],
  );

  const run = useCallback(() => {
    const state = editor.current?.state;
    const sql = state && (state.sliceDoc(state.selection.main.from, state.selection.main.to) || state.doc.toString());
    if (sql?.trim()) mutate({ sql, asUser, asOf });
    return true;
  }, [editor, mutate, asUser, asOf]);
  const insert = useCallback(
    (name: string, whole?: string) => {
      const view = editor.current;
      view?.dispatch(view.state.replaceSelection((!view.state.doc.toString().trim() && whole) || name));
      view?.focus();
    },
    [editor],
  );
  const extensions = useMemo(
    () => [
      Prec.highest(
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Ctrl-Enter", run },
        ]),
      ),
      ViewPlugin.define((view) => {
        editor.current = view;
        return {};
      }),
    ],
    [editor, run],
  );
  const complete = useMemo(() => completion(tables), [tables]);
  const stopped = error?.name === "AbortError";

  return (
    <Group align="flex-start" wrap="nowrap">
      <SqlTables tables={tables} onInsert={insert} />
      <Stack flex={1} miw={0} gap="sm">
        <CodeEditor
          label={t("SQL")}
          language="sql"
          value={text}
          onChange={setText}
          complete={complete}
          extensions={extensions}
          minHeight="160px"
          maxHeight="40vh"
        />
        <Group gap="xs">
          <Button leftSection={<IconPlayerPlay size={16} />} disabled={!text.trim() || isPending} onClick={run}>
            {t("Run")}
          </Button>
          {isPending ? (
            <Button
              variant="default"
              leftSection={<IconPlayerStop size={16} />}
              onClick={() => stopper.current?.abort()}
            >
              {t("Stop")}
            </Button>
          ) : (
            <Kbd>{"Ctrl + Enter"}</Kbd>
          )}
          <Text size="sm" c="dimmed" ml="auto" role="status">
            {data
              ? `${rowCount(data.rows.rows.length)} · ${duration(data.took)}`
              : stopped && t("The query was stopped.")}
          </Text>
        </Group>
        {isPending ? (
          <Loading>{t("Running the query…")}</Loading>
        ) : data ? (
          <Result rows={data.rows} />
        ) : failedAs(error, "not-allowed") ? (
          <Withheld
            title={asUser && t("{{name}} would be told:", { name: asUser })}
          >{`${worded(error).cause} ${worded(error).advice}`}</Withheld>
        ) : error && !stopped ? (
          <Failure error={error} />
        ) : (
          <Paper>
            <Empty icon={IconSql} title={t("The rows will appear here")}>
              {t("Write a query, or choose a table beside it to start. If some text is selected, only that runs.")}
            </Empty>
          </Paper>
        )}
      </Stack>
    </Group>
  );
}

function Result({ rows }: { rows: Api["Rows"] }) {
  const cut = t("Only the first {{rows}} rows are shown. Narrow the query, or export the table.", {
    rows: count(rows.rows.length),
  });
  const notes = [...(rows.truncated ? [cut] : []), ...rows.warnings.map((each) => plainMessage(each))];
  return (
    <>
      {notes.map((note) => (
        <Alert key={note} color="yellow" py="xs" icon={<IconAlertTriangle size={18} />} className="prose">
          {note}
        </Alert>
      ))}
      <RowsTable {...rows} label={t("Result")} height={`max(280px, 100dvh - ${340 + 56 * notes.length}px)`} />
    </>
  );
}
