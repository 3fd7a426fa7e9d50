import { NumberInput, Select, Text, TextInput } from "@mantine/core";
import { useState } from "react";

import { api, call } from "../api/client";
import { t } from "../i18n";
import { type Role, ROLES, useMe, useTenant } from "../shell/session";
import { FormModal } from "../ui/FormModal";
import { Copyable, ShownOnce } from "../ui/ShownOnce";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { refreshAccess, ROLE_CHOICES } from "./calls";

/** One `forTool` is a password at the SQL endpoint, so it starts with the least role. That gives its address. */
export function TokenForm({ forTool, onClose }: { forTool?: (token: string) => string; onClose: () => void }) {
  const me = useMe();
  const tenant = useTenant();
  const [name, setName] = useState(forTool ? t("BI tool") : "");
  const [role, setRole] = useState(forTool ? "viewer" : tenant.role);
  const [days, setDays] = useState<string | number>(90);
  const issue = useAction({
    mutationFn() {
      const body = { name, role, days: days === "" ? null : Number(days) };
      return call(api.POST("/tokens", { body }));
    },
    onSuccess: refreshAccess,
  });
  if (issue.data)
    return (
      <ShownOnce title={name} token={issue.data.token} onClose={onClose}>
        {forTool ? (
          <>
            <Text size="sm">
              {t("In the tool, give {{name}} as the user, and this token as the password.", { name: me.name })}
            </Text>
            <Copyable
              label={t("Connection string")}
              about={t("It holds the token.")}
              text={forTool(issue.data.token)}
            />
          </>
        ) : (
          <Copyable
            label={t("Command")}
            about={t("Logs the command line in. Paste the token after running it.")}
            text={`comporta auth login --server ${location.origin} --token -`}
          />
        )}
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
        description={
          role === "viewer" &&
          tenant.role !== "viewer" &&
          t("Access rules hold for it: a table with rules that do not name you is closed to it.")
        }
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
