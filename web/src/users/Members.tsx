import { Avatar, Badge, Group, Menu, Select, Table, Text } from "@mantine/core";
import { IconPassword, IconPencil, IconTrash } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { t } from "../i18n";
import { type Role, useMe } from "../shell/session";
import { ActionsMenu } from "../ui/controls";
import { ACTIONS_HEADING, DataTable } from "../ui/DataTable";
import { confirmed, removalConfirmed, sayDone, sayFailed } from "../ui/feedback";
import { IconButton } from "../ui/IconButton";
import { Loaded } from "../ui/states";
import { useAction } from "../ui/useAction";
import { refreshAccess, ROLE_CHOICES, useUsers } from "./calls";
import { GroupsForm, PasswordForm, POWERS } from "./userForms";

const HEADINGS = [
  { text: t("User"), width: "24%" },
  { text: t("Role"), width: 180 },
  { text: t("What it allows") },
  { text: t("Groups"), width: "24%" },
  ACTIONS_HEADING,
];

export function Members() {
  return (
    <Loaded query={useUsers()}>
      {(users) => (
        <DataTable headings={HEADINGS}>
          {users.map((user) => (
            <Member key={user.id} user={user} />
          ))}
        </DataTable>
      )}
    </Loaded>
  );
}

function Member({ user }: { user: Api["Member"] }) {
  const isMe = useMe().id === user.id;
  const name = user.name;
  const params = { path: { user_id: user.id } };
  const [resetting, setResetting] = useState(false);
  const [grouping, setGrouping] = useState(false);
  const { mutate: act } = useAction({
    mutationFn: (action: () => Promise<void>) => action(),
    onSuccess: refreshAccess,
    onError: sayFailed,
  });
  async function setRole(role: Role) {
    const consequence = t("Only another admin can give it back.");
    if (isMe && !(await confirmed(t("Give up being an admin?"), consequence, t("Change my role")))) return;
    await call(api.PUT("/users/{user_id}/role", { params, body: { role } }));
    sayDone(t("The role of {{name}} was changed.", { name }));
  }
  async function remove() {
    const consequence = t("Their access to this tenant and their API tokens end at once. Their flows stay.");
    if (await removalConfirmed(name, consequence)) await call(api.DELETE("/users/{user_id}", { params }));
  }
  return (
    <Table.Tr>
      <Table.Td>
        <Group gap="xs" wrap="nowrap">
          <Avatar name={name} size={28} color="cyan" aria-hidden />
          <Text size="sm" fw={600} className="prose">
            {name}
          </Text>
          {isMe && <Badge color="gray">{t("You")}</Badge>}
        </Group>
      </Table.Td>
      <Table.Td>
        <Select
          aria-label={t("Role of {{name}}", { name })}
          size="xs"
          allowDeselect={false}
          data={ROLE_CHOICES}
          value={user.role}
          onChange={(role) => role !== user.role && act(() => setRole(role as Role))}
        />
      </Table.Td>
      <Table.Td c="dimmed">{user.role && POWERS[user.role]}</Table.Td>
      <Table.Td>
        <Group gap={4}>
          {user.groups?.map((group) => (
            <Badge key={group} maw={200} title={group}>
              {group}
            </Badge>
          ))}
          <IconButton
            icon={IconPencil}
            size="sm"
            label={t("Groups of {{name}}", { name })}
            onClick={() => setGrouping(true)}
          />
        </Group>
        {grouping && <GroupsForm user={user} onClose={() => setGrouping(false)} />}
      </Table.Td>
      <Table.Td>
        <ActionsMenu of={name}>
          {!isMe && (
            <Menu.Item leftSection={<IconPassword size={16} />} onClick={() => setResetting(true)}>
              {t("Set a password")}
            </Menu.Item>
          )}
          <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={() => act(remove)}>
            {t("Remove")}
          </Menu.Item>
        </ActionsMenu>
        {resetting && <PasswordForm user={user} onClose={() => setResetting(false)} />}
      </Table.Td>
    </Table.Tr>
  );
}
