import { Alert, Button, Group, Modal, SimpleGrid, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import type { FlowBody } from "../../api/bodies";
import { api, type Api, call } from "../../api/client";
import { refreshResources } from "../../api/resources";
import { t } from "../../i18n";
import { Loaded } from "../../ui/states";
import { When } from "../../ui/When";
import { rebase, useEditor, useEditorStore } from "../store";
import { Diff } from "./Diff";
import { mergedFlow } from "./merging";
import { author } from "./Versions";

interface Props {
  save: () => unknown;
  onClose: () => void;
}

export function ConflictDialog(props: Props) {
  const id = useEditor((state) => state.saved.id);
  // Asked once: a choice is about the version that was shown, and a newer one is a conflict again.
  const newest = useQuery({
    queryKey: ["conflict", id],
    queryFn: () =>
      call(api.GET("/resources/{kind}/{id}/versions", { params: { path: { kind: "flow", id }, query: { limit: 1 } } })),
    staleTime: Infinity,
    gcTime: 0,
  });
  return (
    <Modal opened onClose={props.onClose} size={960} title={t("This flow changed while you were editing it")}>
      <Loaded query={newest}>{([version]) => version && <Choices version={version} {...props} />}</Loaded>
    </Modal>
  );
}

function Choices({ version, save, onClose }: Props & { version: Api["Version"] }) {
  const store = useEditorStore();
  const mine = useEditor((state) => state.body);
  const saved = useEditor((state) => state.saved);
  const theirs = { ...saved, version: version.version, body: version.body as unknown as FlowBody };
  const { body, clashes } = mergedFlow(saved.body, mine, theirs.body);
  function saveAs(chosen: FlowBody) {
    rebase(store, theirs, chosen);
    save();
  }
  function takeTheirs() {
    rebase(store, theirs, theirs.body, [mine]);
    void refreshResources();
    onClose();
  }
  return (
    <Stack>
      <Text size="sm">
        {t("Version {{number}} was saved by {{name}}", { number: version.version, name: author(version) })}
        {" · "}
        <When at={version.savedWhen} />
      </Text>
      <SimpleGrid cols={2}>
        <Diff label={t("Their changes")} before={saved.body} after={theirs.body} height="40vh" />
        <Diff label={t("Your changes")} before={saved.body} after={mine} height="40vh" />
      </SimpleGrid>
      <Alert color={clashes.length ? "yellow" : "green"} py="xs">
        {clashes.length
          ? t(
              "You both changed {{names}}, so one version has to give way. Theirs stays in Versions if you replace it; Undo brings yours back if you take theirs.",
              { names: clashes.join(", ") },
            )
          : t("You changed different things, so both sets of changes can be kept.")}
      </Alert>
      <Group justify="flex-end" gap="xs">
        <Button variant="default" onClick={onClose} mr="auto">
          {t("Cancel")}
        </Button>
        <Button variant="light" color="red" onClick={() => saveAs(mine)}>
          {t("Replace theirs with mine")}
        </Button>
        <Button variant="default" onClick={takeTheirs}>
          {t("Take theirs")}
        </Button>
        {!clashes.length && <Button onClick={() => saveAs(body)}>{t("Merge and save")}</Button>}
      </Group>
    </Stack>
  );
}
