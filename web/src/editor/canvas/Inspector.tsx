/** The panel of the selected node: its name and inputs, over its form. */
import { Box, Group, Text, TextInput } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconTrash, IconX } from "@tabler/icons-react";
import { useState } from "react";

import { KindIcon } from "../../graph/KindIcon";
import { finder } from "../../graph/links";
import { t } from "../../i18n";
import { IconButton } from "../../ui/IconButton";
import classes from "../editor.module.css";
import { NodePanel } from "../node/NodePanel";
import { useEditor, useEditorStore } from "../store";
import { Inputs } from "./Inputs";
import { Resizable } from "./Resizable";
import { remove, rename } from "./wiring";

export function Inspector() {
  const store = useEditorStore();
  const readOnly = useEditor((state) => state.readOnly);
  const node = useEditor(({ body, selected }) => body.nodes.Processors.find((each) => each.internalId === selected));
  // Not its name: a rename must not take the focus from the form.
  const place = useEditor(({ body }) => node && body.nodes.Processors.indexOf(node));
  if (!node) return null;
  return (
    <Resizable edge="left" label={t("Node")} size={420} least={320}>
      <Group className={classes.bar} gap="xs" px="md" py={8} wrap="nowrap">
        <KindIcon kind={node.kind} />
        <Box flex={1} miw={0}>
          <NodeName id={node.internalId} />
          <Text size="xs" c="dimmed" truncate>
            {node.kind}
          </Text>
        </Box>
        {!readOnly && (
          <IconButton
            icon={IconTrash}
            label={t("Delete the node")}
            onClick={() => store.getState().edit((body) => remove(body, [node.internalId]))}
          />
        )}
        <IconButton icon={IconX} label={t("Close the panel")} onClick={() => store.setState({ selected: null })} />
      </Group>
      <Box key={place} p="md" flex={1} style={{ overflow: "hidden auto" }}>
        <Inputs node={node} />
        <NodePanel />
      </Box>
    </Resizable>
  );
}

function NodeName({ id }: { id: string }) {
  const store = useEditorStore();
  const [typing, setTyping] = useState<{ id: string; text: string } | null>(null);
  const text = typing?.id === id ? typing.text : id;
  const name = text.trim();
  const nodes = useEditor((state) => state.body.nodes.Processors);
  const taken = name !== id && finder(nodes)(name) !== undefined;
  function commit() {
    setTyping(null);
    if (!name || taken || name === id) return;
    let readers = "";
    store.getState().edit((body) => void (readers = rename(body, id, name).join(", ")));
    const message = t("The code of {{readers}} still says {{id}}. Where that means this node, change it to {{name}}.", {
      readers,
      id,
      name,
    });
    if (readers) notifications.show({ message, color: "yellow", autoClose: false });
  }
  return (
    <TextInput
      aria-label={t("Node name")}
      variant="unstyled"
      classNames={{ input: `${classes.inPlace} ${classes.nodeName}` }}
      spellCheck={false}
      readOnly={useEditor((state) => state.readOnly)}
      value={text}
      error={taken && t("Another node has this name.")}
      onChange={(event) => setTyping({ id, text: event.target.value })}
      onBlur={commit}
      onKeyDown={({ key }) => (key === "Enter" && !taken ? commit() : key === "Escape" && setTyping(null))}
    />
  );
}
