import { Checkbox, Radio, Stack, TagsInput, Text, TextInput } from "@mantine/core";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { t } from "../i18n";
import { NewPassword } from "../shell/NewPassword";
import type { Role } from "../shell/session";
import { sayDone } from "../ui/feedback";
import { FormModal } from "../ui/FormModal";
import { ShownOnce } from "../ui/ShownOnce";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { groupsOf, refreshAccess, ROLE_CHOICES, useUsers } from "./calls";

export const POWERS: Record<Role, string> = {
  viewer: t("Reads flows, runs, and what access rules allow of the tables."),
  editor: t("Edits and runs flows, and so can run code on the agents."),
  admin: t("Edits, manages users and tokens, and sees every draft."),
};

function GroupsField({ value, onChange }: { value: string[]; onChange: (groups: string[]) => void }) {
  return (
    <TagsInput
      label={t("Groups")}
      description={t("A table's access rules can name them. To make a group, type its name.")}
      data={groupsOf(useUsers().data ?? [])}
      value={value}
      onChange={onChange}
    />
  );
}

export function NewUserForm({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("viewer");
  const [password, setPassword] = useState<string | null>("");
  const [groups, setGroups] = useState<string[]>([]);
  const add = useAction({
    mutationFn: () => call(api.POST("/users", { body: { name: name.trim(), role, password, groups } })),
    async onSuccess({ token }) {
      await refreshAccess();
      if (!token) onClose();
    },
  });
  if (add.data?.token)
    return <ShownOnce title={t("Token of {{name}}", { name })} token={add.data.token} onClose={onClose} />;
  return (
    <FormModal title={t("New user")} verb={t("Add")} busy={add.isPending} onSubmit={add.mutate} onClose={onClose}>
      <TextInput
        label={t("Name")}
        description={t("What they log in with. An e-mail address will do.")}
        required
        withAsterisk={false}
        autoComplete="off"
        data-autofocus
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <Radio.Group label={t("Role")} value={role} onChange={(to) => setRole(to as Role)}>
        <Stack gap="xs" mt={6}>
          {ROLE_CHOICES.map(({ value, label }) => (
            <Radio key={value} value={value} label={label} description={POWERS[value]} />
          ))}
        </Stack>
      </Radio.Group>
      <GroupsField value={groups} onChange={setGroups} />
      {password !== null && <NewPassword label={t("Password")} value={password} onChange={setPassword} />}
      <Checkbox
        label={t("It is a program: give it a token, and no password")}
        checked={password === null}
        onChange={(event) => setPassword(event.target.checked ? null : "")}
      />
      <Failure error={add.error} />
    </FormModal>
  );
}

export function GroupsForm({ user, onClose }: { user: Api["Member"]; onClose: () => void }) {
  const { id, name } = user;
  const [groups, setGroups] = useState(user.groups ?? []);
  const set = useAction({
    mutationFn: () => call(api.PUT("/users/{user_id}/groups", { params: { path: { user_id: id } }, body: { groups } })),
    async onSuccess() {
      await refreshAccess();
      sayDone(t("The groups of {{name}} were changed.", { name }));
      onClose();
    },
  });
  return (
    <FormModal
      title={t("Groups of {{name}}", { name })}
      verb={t("Save")}
      busy={set.isPending}
      onSubmit={set.mutate}
      onClose={onClose}
    >
      <GroupsField value={groups} onChange={setGroups} />
      <Failure error={set.error} />
    </FormModal>
  );
}

export function PasswordForm({ user: { id, name }, onClose }: { user: Api["Member"]; onClose: () => void }) {
  const [password, setPassword] = useState("");
  const set = useAction({
    mutationFn: () =>
      call(api.PUT("/users/{user_id}/password", { params: { path: { user_id: id } }, body: { password } })),
    onSuccess() {
      sayDone(t("{{name}} has a new password.", { name }));
      void refreshAccess();
      onClose();
    },
  });
  return (
    <FormModal
      title={t("Set a password")}
      verb={t("Save")}
      busy={set.isPending}
      onSubmit={set.mutate}
      onClose={onClose}
    >
      <Text size="sm">{t("All the sessions and API tokens of {{name}} will end.", { name })}</Text>
      <NewPassword label={t("New password")} value={password} onChange={setPassword} />
      <Failure error={set.error} />
    </FormModal>
  );
}
