import { linter, lintGutter } from "@codemirror/lint";
import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import type { FlowBody } from "../api/bodies";
import { api, call } from "../api/client";
import { same } from "../api/editing";
import { queries } from "../api/queries";
import { t } from "../i18n";
import { CodeEditor } from "../ui/CodeEditor";
import { sayFailed } from "../ui/feedback";
import { sentence } from "../ui/format";
import { Failure, Loaded } from "../ui/states";
import classes from "./editor.module.css";
import { type EditorStore, useEditor, useEditorStore } from "./store";

function reading(id: number, text: string) {
  return queryOptions({
    queryKey: ["from-yaml", id, text],
    queryFn: () => call(api.POST("/flows/{flow_id}/from-yaml", { params: { path: { flow_id: id } }, body: { text } })),
    gcTime: 5000,
  });
}

/** As one edit. False if the text has flaws. The server gives only a body that has a flow's shape. */
export async function applyTyped(store: EditorStore): Promise<boolean> {
  const { typed, saved, edit } = store.getState();
  if (typed === null) return true;
  const read = await queries.fetchQuery(reading(saved.id, typed)).catch(sayFailed);
  if (!read?.body) return false;
  const body = read.body as unknown as FlowBody;
  if (!same(body, store.getState().body)) edit(() => body);
  if (store.getState().typed === typed) store.setState({ typed: null });
  return true;
}

export function YamlTab() {
  const store = useEditorStore();
  const body = useEditor((state) => state.body);
  const saved = useEditor((state) => state.saved);
  const typed = useEditor((state) => state.typed);
  const readOnly = useEditor((state) => state.readOnly);
  const written = useQuery({
    queryKey: ["to-yaml", saved.id, saved.managed, body],
    queryFn: () =>
      call(
        api.POST("/flows/{flow_id}/to-yaml", { params: { path: { flow_id: saved.id } }, body: { body: { ...body } } }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 5000,
  });
  const [settled] = useDebouncedValue(typed, 300);
  const read = useQuery({ ...reading(saved.id, settled ?? ""), enabled: settled !== null });
  const flaws = typed === null ? undefined : read.data?.flaws;
  const marks = useMemo(
    () => [
      lintGutter(),
      linter(
        ({ state: { doc } }) =>
          (flaws ?? []).map(({ line, message }) => {
            const { from, to } = doc.line(Math.min(line, doc.lines));
            return { from, to, message, severity: "error" };
          }),
        { delay: 0 },
      ),
    ],
    [flaws],
  );
  return (
    <Stack h="100%" p="md" gap="xs" className={classes.yaml}>
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm" c="dimmed">
          {t("The flow as a file of YAML. Comments live only in files: those typed here are not kept.")}
        </Text>
        {!readOnly && (
          <Group gap="xs" wrap="nowrap" flex="none">
            <Button
              size="xs"
              variant="default"
              disabled={typed === null}
              onClick={() => store.setState({ typed: null })}
            >
              {t("Discard")}
            </Button>
            <Button size="xs" variant="light" disabled={typed === null} onClick={() => applyTyped(store)}>
              {t("Apply")}
            </Button>
          </Group>
        )}
      </Group>
      <Loaded query={written}>
        {({ text }) => (
          <CodeEditor
            label={t("YAML of the flow")}
            language="yaml"
            value={typed ?? text}
            extensions={marks}
            onChange={
              readOnly || written.isPlaceholderData
                ? undefined
                : (next) => store.setState({ typed: next === text ? null : next })
            }
          />
        )}
      </Loaded>
      {typed !== null && <Failure error={read.error} retry={read.refetch} />}
      {!!flaws?.length && (
        <Alert color="red" py="xs" flex="none" title={t("Mend the text, or discard it, to go on")}>
          {flaws.slice(0, 5).map(({ line, message }, index) => (
            <Text key={index} size="sm" className="prose">
              {t("Line {{line}}: {{message}}", { line, message: sentence(message) })}
            </Text>
          ))}
        </Alert>
      )}
    </Stack>
  );
}
