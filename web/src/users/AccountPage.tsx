import { Badge, Box, Button, NumberInput, PasswordInput, Select, Stack, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { api, call } from "../api/client";
import { t } from "../i18n";
import { NewPassword } from "../shell/NewPassword";
import { type Role, ROLES, useMe, useTenant } from "../shell/session";
import { AddButton, Card } from "../ui/controls";
import { sayDone } from "../ui/feedback";
import { FormModal } from "../ui/FormModal";
import { Page } from "../ui/Page";
import { Copyable, ShownOnce } from "../ui/ShownOnce";
import { Failure } from "../ui/states";
import { refreshAccess, ROLE_CHOICES, ROLE_NAMES } from "./calls";
import { Tokens } from "./Tokens";

export default function AccountPage() {
  const me = useMe();
  const tenant = useTenant();
  const [issuing, setIssuing] = useState(false);
  return (
    <Page title={me.name} badge={<Badge>{ROLE_NAMES[tenant.role]}</Badge>} about={tenant.nome}>
      <Card
        title={t("API tokens")}
        about={t("A token acts as you, in this tenant alone.")}
        action={<AddButton onClick={() => setIssuing(true)}>{t("New token")}</AddButton>}
      >
        <Box mx="-md" mb="-xs">
          <Tokens of={me.id} />
        </Box>
      </Card>
      <OwnPassword />
      {issuing && <TokenForm onClose={() => setIssuing(false)} />}
    </Page>
  );
}

function OwnPassword() {
  const [current, setCurrent] = useState("");
  const [password, setPassword] = useState("");
  const change = useMutation({
    mutationFn: () => call(api.POST("/api/v1/auth/password", { body: { current, password } })),
    onSuccess() {
      sayDone(t("Your password was changed."));
      setCurrent("");
      setPassword("");
    },
  });
  return (
    <Card title={t("Password")} about={t("Changing it ends your other sessions.")}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          change.mutate();
        }}
      >
        <Stack maw={380} gap="sm">
          <PasswordInput
            label={t("Current password")}
            autoComplete="current-password"
            required
            withAsterisk={false}
            value={current}
            onChange={(event) => setCurrent(event.target.value)}
          />
          <NewPassword label={t("New password")} value={password} onChange={setPassword} />
          <Failure error={change.error} />
          <Button type="submit" w="fit-content" loading={change.isPending}>
            {t("Change the password")}
          </Button>
        </Stack>
      </form>
    </Card>
  );
}

function TokenForm({ onClose }: { onClose: () => void }) {
  const tenant = useTenant();
  const [name, setName] = useState("");
  const [role, setRole] = useState(tenant.role);
  const [days, setDays] = useState<string | number>(90);
  const issue = useMutation({
    mutationFn() {
      const body = { name, role, days: days === "" ? null : Number(days) };
      return call(api.POST("/tokens", { body }));
    },
    onSuccess: refreshAccess,
  });
  if (issue.data)
    return (
      <ShownOnce title={name} token={issue.data.token} onClose={onClose}>
        <Copyable
          label={t("Command")}
          about={t("Logs the command line in. Paste the token after running it.")}
          text={`comporta auth login --server ${location.origin} --token -`}
        />
      </ShownOnce>
    );
  return (
    <FormModal
      title={t("New token")}
      verb={t("Issue a token")}
      busy={issue.isPending}
      onSubmit={issue.mutate}
      onClose={onClose}
    >
      <TextInput
        label={t("Name")}
        description={t("What it is for, so that you know which to revoke.")}
        required
        withAsterisk={false}
        data-autofocus
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <Select
        label={t("Role")}
        allowDeselect={false}
        data={ROLE_CHOICES.slice(0, ROLES.indexOf(tenant.role) + 1)}
        value={role}
        onChange={(to) => setRole(to as Role)}
      />
      <NumberInput
        label={t("Days that it lasts")}
        placeholder={t("Until it is revoked")}
        min={1}
        max={3650}
        allowDecimal={false}
        value={days}
        onChange={setDays}
      />
      <Failure error={issue.error} />
    </FormModal>
  );
}
