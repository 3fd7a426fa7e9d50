import { ActionIcon, Divider, Group, Menu, NavLink, Stack, Text, TextInput } from "@mantine/core";
import {
  IconDots,
  IconFolder,
  IconPencil,
  IconPlus,
  IconStack2,
  IconTrash,
  IconUser,
  IconUsers,
} from "@tabler/icons-react";
import { useState } from "react";

import { failedAs } from "../api/client";
import { removeResource, type Resource, useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { saveEdit } from "../saving/edits";
import { useMay } from "../shell/session";
import { removalConfirmed, sayDone, sayFailed } from "../ui/feedback";
import { byName } from "../ui/filters";
import { count } from "../ui/format";
import { FormModal } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";

type Desk = Resource<"dw-desk">;

/** Where a flow is listed: a desk's id, "mine" or "others". */
export function placeOf({ managed, body }: Resource<"flow">, me: number) {
  if (managed.deskId) return String(managed.deskId);
  const own =
    !managed.criado_por || managed.criado_por === me || body.owners?.some((each) => Number(each.userId) === me);
  return own ? "mine" : "others";
}

/** The place "" is all of them. */
export function Desks(props: { counts: Map<string, number>; chosen: string; onChoose: (place: string) => void }) {
  const { counts, chosen, onChoose } = props;
  const desks = useResourceMap("dw-desk");
  const mayEdit = useMay("editor");
  const [editing, setEditing] = useState<Desk | "new">();

  async function remove({ id, body }: Desk) {
    const consequence = t("Only a desk that holds no flow and no table can be removed.");
    if (!(await removalConfirmed(body.nome, consequence))) return;
    await removeResource("dw-desk", id);
    sayDone(t("{{name}} was removed.", { name: body.nome }));
    onChoose("");
  }
  function refused(error: unknown) {
    if (failedAs(error, "dependents"))
      error.problem.advice = t("Publish its flows to another desk, or remove them, first.");
    sayFailed(error);
  }
  const entry = (place: string, label: string, Picture = IconFolder) => (
    <NavLink
      component="button"
      label={label}
      title={label}
      noWrap
      bdrs="md"
      px="xs"
      miw={0}
      active={chosen === place}
      aria-pressed={chosen === place}
      leftSection={<Picture size={16} />}
      rightSection={<Text size="xs">{count(counts.get(place) ?? 0)}</Text>}
      onClick={() => onChoose(place)}
    />
  );
  return (
    <Stack component="nav" aria-label={t("Desks")} gap={2} w={196} flex="none">
      {entry("", t("All flows"), IconStack2)}
      {entry("mine", t("My desk"), IconUser)}
      {counts.has("others") && entry("others", t("Others' drafts"), IconUsers)}
      <Divider my={6} />
      {[...desks.values()]
        .sort((one, other) => byName(one.body.nome, other.body.nome))
        .map((desk) => (
          <Group key={desk.id} gap={2} wrap="nowrap">
            {entry(String(desk.id), desk.body.nome)}
            {mayEdit && chosen === String(desk.id) && (
              <Menu position="bottom-end" shadow="md">
                <Menu.Target>
                  <ActionIcon variant="subtle" color="gray" aria-label={t("Desk actions")}>
                    <IconDots size={16} />
                  </ActionIcon>
                </Menu.Target>
                <Menu.Dropdown>
                  <Menu.Item leftSection={<IconPencil size={16} />} onClick={() => setEditing(desk)}>
                    {t("Rename")}
                  </Menu.Item>
                  <Menu.Item
                    color="red"
                    leftSection={<IconTrash size={16} />}
                    onClick={() => remove(desk).catch(refused)}
                  >
                    {t("Remove")}
                  </Menu.Item>
                </Menu.Dropdown>
              </Menu>
            )}
          </Group>
        ))}
      {mayEdit && (
        <NavLink
          component="button"
          label={t("New desk")}
          c="dimmed"
          bdrs="md"
          px="xs"
          leftSection={<IconPlus size={16} />}
          onClick={() => setEditing("new")}
        />
      )}
      {editing && <DeskDialog desk={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />}
    </Stack>
  );
}

function DeskDialog({ desk, onClose }: { desk?: Desk; onClose: () => void }) {
  const [name, setName] = useState(desk?.body.nome ?? "");
  const save = useAction({
    mutationFn: () => saveEdit("dw-desk", desk, { ...desk?.body, nome: name.trim() }),
    onSuccess: onClose,
  });
  return (
    <FormModal
      title={desk ? t("Rename the desk") : t("New desk")}
      verb={t("Save")}
      busy={save.isPending}
      blocked={!name.trim()}
      onSubmit={save.mutate}
      onClose={onClose}
    >
      <TextInput
        label={t("Name")}
        description={t("Everyone in the tenant sees the flows that are published to a desk.")}
        data-autofocus
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <Failure error={save.error} />
    </FormModal>
  );
}
