import { Badge, Box, Button, PasswordInput, Stack } from "@mantine/core";
import { useState } from "react";

import { api, call } from "../api/client";
import { t } from "../i18n";
import { NewPassword } from "../shell/NewPassword";
import { useMe, useTenant } from "../shell/session";
import { AddButton, Card } from "../ui/controls";
import { sayDone } from "../ui/feedback";
import { Page } from "../ui/Page";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { ROLE_NAMES } from "./calls";
import { TokenForm } from "./TokenForm";
import { Tokens } from "./Tokens";

export default function AccountPage() {
  const me = useMe();
  const tenant = useTenant();
  const [issuing, setIssuing] = useState(false);
  return (
    <Page
      title={me.name}
      badge={<Badge>{ROLE_NAMES[tenant.role]}</Badge>}
      about={[tenant.nome, tenant.groups.length && t("Groups: {{names}}", { names: tenant.groups.join(", ") })]
        .filter(Boolean)
        .join(" · ")}
    >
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
  const change = useAction({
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
