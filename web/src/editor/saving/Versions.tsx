import { Badge, Button, Flex, Group, Modal, NavLink, Stack, Text } from "@mantine/core";
import { useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";

import { MaskedFlow } from "../../access/withheld";
import type { FlowBody } from "../../api/bodies";
import { api, type Api, call, long } from "../../api/client";
import { refreshResources, type Resource, resourceOf } from "../../api/resources";
import { keepsSchedules, sayWarnings } from "../../api/warnings";
import { t } from "../../i18n";
import { sayDone } from "../../ui/feedback";
import { Failure, Loading } from "../../ui/states";
import { useAction } from "../../ui/useAction";
import { When } from "../../ui/When";
import { isUnsaved, rebase, useEditor, useEditorStore, useMasked } from "../store";
import { Diff } from "./Diff";

export interface DialogProps {
  flow: Resource<"flow">;
  onClose: () => void;
}

const PAGE = 20;
const ACTIONS: Record<string, string> = { clone: t("Cloned"), publish: t("Published"), restore: t("Restored") };

export function author(version: Api["Version"]) {
  return version.savedBy ?? t("the command line");
}

export function Versions({ flow: { id }, onClose }: DialogProps) {
  const store = useEditorStore();
  const readOnly = useEditor((state) => state.readOnly);
  const masked = useMasked();
  const unsaved = useEditor(isUnsaved);
  const list = useInfiniteQuery({
    queryKey: ["versions", id],
    queryFn: ({ pageParam: before }) =>
      call(
        api.GET("/resources/{kind}/{id}/versions", {
          params: { path: { kind: "flow", id }, query: { limit: PAGE, before } },
        }),
      ),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page[PAGE - 1]?.version,
    gcTime: 0,
  });
  const versions = list.data?.pages.flat() ?? [];
  const [number, setNumber] = useState<number>();
  const newest = versions[0];
  const shown = versions.find((each) => each.version === number) ?? versions[1] ?? versions[0];
  const restore = useAction({
    mutationFn: async ({ version, body }: Api["Version"]) => {
      if (!(await keepsSchedules(id, store.getState().saved.body, body as unknown as FlowBody))) return null;
      return call(
        api.POST("/flows/{flow_id}/restore", {
          params: { path: { flow_id: id } },
          body: { version, baseVersion: newest?.version },
          ...long(),
        }),
      );
    },
    onSuccess(saved, { version }) {
      if (!saved) return;
      const [stored] = saved.resources;
      sayWarnings(saved);
      if (stored) rebase(store, resourceOf<"flow">(stored), undefined, [store.getState().body]);
      void refreshResources();
      sayDone(t("Version {{number}} was restored.", { number: version }));
      onClose();
    },
    onError: () => list.refetch(),
  });
  return (
    <Modal opened onClose={onClose} size={1000} title={t("Versions")}>
      <Failure error={list.error} retry={list.refetch} />
      {list.isPending && <Loading />}
      {newest && shown && (
        <Flex gap="md" h={{ sm: "65vh" }} direction={{ base: "column", sm: "row" }}>
          <Stack gap={2} w={{ sm: 280 }} mah={{ base: 200, sm: "none" }} flex="none" style={{ overflowY: "auto" }}>
            {versions.map((each) => (
              <NavLink
                key={each.version}
                component="button"
                bdrs="md"
                flex="none"
                active={each === shown}
                aria-current={each === shown}
                onClick={() => setNumber(each.version)}
                label={t("Version {{number}}", { number: each.version })}
                description={
                  <>
                    {author(each)} · <When at={each.savedWhen} />
                  </>
                }
                rightSection={
                  (each === newest || ACTIONS[each.action]) && (
                    <Badge color="gray">{each === newest ? t("Current") : ACTIONS[each.action]}</Badge>
                  )
                }
              />
            ))}
            {list.hasNextPage && (
              <Button
                variant="subtle"
                flex="none"
                loading={list.isFetchingNextPage}
                onClick={() => list.fetchNextPage()}
              >
                {t("Older versions")}
              </Button>
            )}
          </Stack>
          <Stack flex={1} miw={0} gap="xs" style={{ overflowY: "auto" }}>
            {masked ? (
              <MaskedFlow />
            ) : shown === newest ? (
              <Text size="sm" c="dimmed">
                {t("This is the current version. Each save adds one, which you can compare and restore here.")}
              </Text>
            ) : (
              <Diff
                label={t("What restoring version {{number}} would change", { number: shown.version })}
                before={newest.body}
                after={shown.body}
                height="calc(65vh - 80px)"
              />
            )}
            <Failure error={restore.error} />
            {!readOnly && shown !== newest && (
              <Group mt="auto" justify="space-between" wrap="nowrap">
                <Text size="xs" c="dimmed">
                  {unsaved
                    ? t("It replaces your unsaved changes; Undo brings them back.")
                    : t("It is saved as a new version. No row changes.")}
                </Text>
                <Button flex="none" loading={restore.isPending} onClick={() => restore.mutate(shown)}>
                  {t("Restore this version")}
                </Button>
              </Group>
            )}
          </Stack>
        </Flex>
      )}
    </Modal>
  );
}
