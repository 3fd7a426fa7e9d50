import { ActionIcon, Button, Group, Menu } from "@mantine/core";
import {
  IconActivity,
  IconArrowBackUp,
  IconArrowForwardUp,
  IconCalendarPlus,
  IconCopy,
  IconDots,
  IconHistory,
  IconPlayerPlay,
  IconTrash,
} from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import { t } from "../i18n";
import { RunDialog } from "../runs/RunDialog";
import { ApprovalButton } from "../ui/Approval";
import { IconButton } from "../ui/IconButton";
import { CloneDialog } from "./saving/CloneDialog";
import { PublishDialog } from "./saving/PublishDialog";
import { RemoveDialog } from "./saving/RemoveDialog";
import { useSaving } from "./saving/useSaving";
import { Versions } from "./saving/Versions";
import { isUnsaved, useEditor, useEditorStore } from "./store";
import { Title } from "./Title";
import { useShortcuts } from "./upkeep";
import { applyTyped } from "./YamlTab";

const DIALOGS = {
  run: RunDialog,
  publish: PublishDialog,
  clone: CloneDialog,
  versions: Versions,
  remove: RemoveDialog,
};

export function Header() {
  const saved = useEditor((state) => state.saved);
  const readOnly = useEditor((state) => state.readOnly);
  const unsaved = useEditor(isUnsaved);
  const [dialog, setDialog] = useState<keyof typeof DIALOGS | null>(null);
  const { save, saving, obstacle } = useSaving();
  const store = useEditorStore();
  const Dialog = dialog && DIALOGS[dialog];
  /** These act on the flow as the tenant has it. */
  const saveAndOpen = async (next: typeof dialog) => (await save()) && setDialog(next);
  useShortcuts(save);
  return (
    <Group component="header" gap="xs" px="md" pt={10} pb={2} wrap="nowrap" bg="var(--mantine-color-body)">
      <Title />
      <ApprovalButton kind="flow" id={saved.id} />
      {!readOnly && (
        <>
          <History />
          <Button variant={unsaved ? "filled" : "default"} loading={saving} onClick={save} title="Ctrl+S" flex="none">
            {t("Save")}
          </Button>
          <Button
            variant={unsaved ? "default" : "filled"}
            leftSection={<IconPlayerPlay size={16} />}
            onClick={() => saveAndOpen("run")}
            flex="none"
          >
            {t("Run")}
          </Button>
          <Button variant="default" onClick={() => saveAndOpen("publish")} flex="none">
            {t("Publish")}
          </Button>
        </>
      )}
      <Menu position="bottom-end" shadow="md" width={200}>
        <Menu.Target>
          <ActionIcon variant="default" size={36} aria-label={t("More actions")}>
            <IconDots size={18} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          {!readOnly && (
            <Menu.Item leftSection={<IconCopy size={16} />} onClick={() => setDialog("clone")}>
              {t("Clone")}
            </Menu.Item>
          )}
          <Menu.Item
            leftSection={<IconHistory size={16} />}
            onClick={async () => (await applyTyped(store)) && setDialog("versions")}
          >
            {t("Versions")}
          </Menu.Item>
          <Menu.Item leftSection={<IconActivity size={16} />} component={Link} to={`/runs?flow=${saved.id}`}>
            {t("Runs")}
          </Menu.Item>
          {!readOnly && (
            <>
              <Menu.Item
                leftSection={<IconCalendarPlus size={16} />}
                component={Link}
                to={`/schedules/new?flow=${saved.id}`}
              >
                {t("Schedule it")}
              </Menu.Item>
              <Menu.Divider />
              <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={() => setDialog("remove")}>
                {t("Remove")}
              </Menu.Item>
            </>
          )}
        </Menu.Dropdown>
      </Menu>
      {Dialog && <Dialog flow={saved} onClose={() => setDialog(null)} />}
      {obstacle}
    </Group>
  );
}

function History() {
  const undo = useEditor((state) => state.undo);
  const redo = useEditor((state) => state.redo);
  const mayUndo = useEditor((state) => state.past.length > 0 && state.typed === null);
  const mayRedo = useEditor((state) => state.future.length > 0 && state.typed === null);
  return (
    <Group gap={2} wrap="nowrap">
      <IconButton icon={IconArrowBackUp} label={t("Undo")} disabled={!mayUndo} onClick={undo} />
      <IconButton icon={IconArrowForwardUp} label={t("Redo")} disabled={!mayRedo} onClick={redo} />
    </Group>
  );
}
