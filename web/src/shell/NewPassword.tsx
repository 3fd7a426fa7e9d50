import { PasswordInput } from "@mantine/core";

import { t } from "../i18n";

export function NewPassword(props: { label: string; value: string; onChange: (value: string) => void }) {
  return (
    <PasswordInput
      label={props.label}
      description={t("At least 10 characters.")}
      autoComplete="new-password"
      required
      withAsterisk={false}
      value={props.value}
      onChange={(event) => props.onChange(event.target.value)}
    />
  );
}
