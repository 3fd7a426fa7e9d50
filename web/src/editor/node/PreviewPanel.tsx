import { Autocomplete, Badge, Box, Button, Group, Stack, Text } from "@mantine/core";
import { IconEye, IconHistory, IconPlayerStop } from "@tabler/icons-react";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";

import { api, call, long } from "../../api/client";
import { ON_NEED } from "../../forms/learning";
import { t } from "../../i18n";
import { useMay } from "../../shell/session";
import { count, rowCount, sentence } from "../../ui/format";
import { Remarks } from "../../ui/remarks";
import { RowsTable } from "../../ui/RowsTable";
import { Failure, Loading } from "../../ui/states";
import { type EditorState, useEditor, useEditorStore } from "../store";
import { definition } from "./columns";
import { useConfiguring } from "./reach";

const LIMIT = 200;
const CONTEXTS = ["Total", "Temporal:Days:7", "Temporal:Days:30", "Temporal:Month:Current", "Temporal:Year:Current"];

function Note({ children }: { children: string }) {
  return (
    <Text c="dimmed" size="sm" ta="center" p="lg">
      {children}
    </Text>
  );
}

/** The rows that leave the selected node, in the flow as it is being edited. */
export function PreviewPanel() {
  const node = useEditor(({ selected }) => selected);
  const [context, setContext] = useState("Total");
  if (!useMay("editor")) return <Note>{t("A preview reads the source, so it needs the role editor.")}</Note>;
  if (!node) return <Note>{t("Select a node to preview its rows.")}</Note>;
  return <Preview key={node} node={node} context={context} setContext={setContext} />;
}

function Preview({ node, context, setContext }: { node: string; context: string; setContext: (next: string) => void }) {
  const store = useEditorStore();
  const client = useQueryClient();
  const configuring = useConfiguring();
  const flowId = useEditor(({ saved }) => saved.id);
  const loadType = useEditor(({ body }) => body.load_type);
  const asked = loadType === "Temporal" ? context.trim() || "Total" : undefined;
  const markOf = ({ body }: EditorState) =>
    [asked, body.load_type, body.load_type_column, body.lookback, definition(body, node, configuring)].join();
  const mark = useEditor(markOf);
  const queryKey = ["preview", flowId, node];
  const { data, error, isFetching, refetch } = useQuery({
    ...ON_NEED,
    queryKey,
    async queryFn({ signal }) {
      const state = store.getState();
      const body = { flowId, node, body: { ...state.body }, context: asked, limit: LIMIT };
      return { mark: markOf(state), rows: await call(api.POST("/previews", { body, ...long(signal) })) };
    },
  });
  const rows = error || isFetching ? undefined : data?.rows;
  return (
    <Stack gap="xs" h="100%" mih={0}>
      <Group gap="xs" wrap="nowrap">
        {isFetching ? (
          <Button
            size="xs"
            variant="default"
            flex="none"
            leftSection={<IconPlayerStop size={16} />}
            onClick={() => client.cancelQueries({ queryKey })}
          >
            {t("Stop")}
          </Button>
        ) : (
          <Button size="xs" variant="light" flex="none" leftSection={<IconEye size={16} />} onClick={() => refetch()}>
            {t("Preview")}
          </Button>
        )}
        {asked && (
          <Autocomplete
            size="xs"
            w={200}
            aria-label={t("Context of the preview")}
            data={CONTEXTS}
            filter={({ options }) => options}
            value={context}
            onChange={setContext}
          />
        )}
        <Text size="sm" ff="monospace" fw={600} truncate>
          {node}
        </Text>
        {rows && (
          <Text size="sm" c="dimmed" truncate role="status">
            {rows.truncated
              ? t("The first {{rows}} rows; there are more", { rows: count(rows.rows.length) })
              : rowCount(rows.rows.length)}
          </Text>
        )}
        {rows && data?.mark !== mark && (
          <Badge color="yellow" leftSection={<IconHistory size={12} />}>
            {t("Out of date")}
          </Badge>
        )}
      </Group>
      <Box flex={1} mih={0} style={{ overflow: "auto" }}>
        {isFetching ? <Loading>{t("Reading the rows…")}</Loading> : <Failure error={error} />}
        {!isFetching && !error && !rows && (
          <Note>{t("Preview shows this node's first rows, unsaved edits included. Nothing is stored.")}</Note>
        )}
        {rows && (
          <Stack gap={4} h="100%">
            <Remarks
              findings={rows.warnings.map((each) => ({
                ...each,
                message: sentence(each.message),
                severity: "warning",
              }))}
            />
            {loadType === "Incremental" && !rows.rows.length && (
              <Text size="xs" c="dimmed">
                {t("An Incremental flow brings only the rows beyond its cursor.")}
              </Text>
            )}
            <Box flex={1} mih={80}>
              <RowsTable {...rows} label={t("Rows of {{name}}", { name: node })} height="100%" />
            </Box>
          </Stack>
        )}
      </Box>
    </Stack>
  );
}
