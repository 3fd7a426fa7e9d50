import { Avatar, Badge, Group, Menu, Select, Table, Text, VisuallyHidden } from "@mantine/core";
import { IconPassword, IconTrash } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { t } from "../i18n";
import { type Role, useMe } from "../shell/session";
import { ActionsMenu } from "../ui/controls";
import { confirmed, sayDone, sayFailed } from "../ui/feedback";
import { Loaded } from "../ui/states";
import { refreshAccess, ROLE_CHOICES, useUsers } from "./calls";
import { PasswordForm, POWERS } from "./userForms";

export function Members() {
  return (
    <Loaded query={useUsers()}>
      {(users) => (
        <Table>
          <Table.Thead>
            <Table.Tr>
              <Table.Th w="30%">{t("User")}</Table.Th>
              <Table.Th colSpan={2}>{t("Role")}</Table.Th>
              <Table.Th w={60}>
                <VisuallyHidden>{t("Actions")}</VisuallyHidden>
              </Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {users.map((user) => (
              <Member key={user.id} user={user} />
            ))}
          </Table.Tbody>
        </Table>
      )}
    </Loaded>
  );
}

function Member({ user }: { user: Api["Member"] }) {
  const [isMe, name, params] = [useMe().id === user.id, user.name, { path: { user_id: user.id } }];
  const [resetting, setResetting] = useState(false);
  const { mutate: act } = useMutation({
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
    if (await confirmed(t("Remove {{name}}?", { name }), consequence, t("Remove")))
      await call(api.DELETE("/users/{user_id}", { params }));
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
      <Table.Td w={180}>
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
