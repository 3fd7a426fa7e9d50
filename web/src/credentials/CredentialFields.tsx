import { Alert, CloseButton, NumberInput, PasswordInput, Select, SimpleGrid, TextInput } from "@mantine/core";

import { type CredentialBody, credentialType } from "../api/bodies";
import { withKey } from "../api/editing";
import { useChoices, useResources } from "../api/resources";
import type { FormFinding } from "../forms/form";
import type { Schema } from "../forms/schema";
import { SchemaForm } from "../forms/SchemaForm";
import { t } from "../i18n";
import { namesVariable } from "../saving/secrets";
import { useMay } from "../shell/session";
import { Card } from "../ui/controls";
import { folded } from "../ui/format";
import { Message } from "../ui/Message";
import { under } from "../ui/remarks";
import { useCredentialTypes } from "./usage";

interface Props {
  body: CredentialBody;
  isNew: boolean;
  readOnly: boolean;
  findings: FormFinding[];
  onChange: (body: CredentialBody) => void;
}

function keyFrom(name: string) {
  return (
    folded(name)
      .match(/[a-z\d]+/g)
      ?.join("-") ?? ""
  );
}

function bound({ body, readOnly, findings, onChange }: Props) {
  const set = (key: keyof CredentialBody, value: unknown) =>
    onChange(withKey(body, key, value === "" ? undefined : value));
  const field = (key: keyof CredentialBody) => {
    const [found] = under(findings, [key]);
    return { readOnly, error: found && <Message of={found} links="aside" asIs /> };
  };
  return { set, field };
}

export function Connection(props: Props & { drops: boolean }) {
  const { body, drops, isNew, readOnly, findings, onChange } = props;
  const { set, field } = bound(props);
  const { types, typeOf } = useCredentialTypes();
  const type = typeOf(body);
  const variables = useResources("variables").data?.[0]?.body.items ?? [];
  function retype(name: string) {
    const next = types.find((each) => each.name === name);
    const takes = (next?.config as Schema | undefined)?.properties ?? {};
    const config = Object.fromEntries(Object.entries(body.config ?? {}).filter(([key]) => key in takes));
    onChange(withKey({ ...body, type: name, config }, "password", next?.usesPassword ? body.password : undefined));
  }
  const rename = (nome: string) =>
    onChange({ ...body, nome, key: isNew && body.key === keyFrom(body.nome) ? keyFrom(nome) : body.key });
  return (
    <Card
      title={t("Connection")}
      about={t(
        "Its password or key is stored encrypted. Any editor can use it through flows and queries, but cannot read it or send it elsewhere.",
      )}
    >
      <SimpleGrid cols={2}>
        <TextInput
          {...field("nome")}
          label={t("Name")}
          autoFocus={isNew}
          value={body.nome}
          onChange={({ target }) => rename(target.value)}
        />
        <Select
          {...field("type")}
          label={t("Type")}
          disabled={!isNew}
          allowDeselect={false}
          data={type ? types.map(({ name, title }) => ({ value: name, label: title })) : [body.type]}
          value={credentialType(body)}
          onChange={(name) => name && retype(name)}
        />
      </SimpleGrid>
      <SchemaForm
        key={body.type}
        schema={type?.config ?? {}}
        values={body.config ?? {}}
        readOnly={readOnly}
        variables={variables.filter((each) => !each.is_secret).map((each) => each.key)}
        findings={under(findings, ["config"]).map((found) => ({ ...found, where: found.where.slice(1) }))}
        onChange={(config) => set("config", config)}
      >
        {type?.usesPassword && !readOnly && (
          <PasswordInput
            {...field("password")}
            label={t("Password")}
            placeholder={isNew || drops ? undefined : t("Blank keeps what is stored")}
            autoComplete="new-password"
            visible={namesVariable(body.password) || undefined}
            value={body.password ?? ""}
            onChange={({ target }) => set("password", target.value)}
          />
        )}
        {drops && (
          <Alert color="yellow">
            {t("This credential now leads elsewhere, and a stored password or key does not follow it. Type it again.")}
          </Alert>
        )}
      </SchemaForm>
    </Card>
  );
}

export function Use(props: Props) {
  const { body, onChange } = props;
  const { set, field } = bound(props);
  const isAdmin = useMay("admin");
  const agents = useChoices("agent");
  const type = useCredentialTypes().typeOf(body);
  const cap = (key: "max_connections" | "retries") => ({
    ...field(key),
    allowDecimal: false,
    allowNegative: false,
    placeholder: t("Default"),
    value: body[key] ?? "",
    onChange: (value: number | string) => set(key, value),
  });
  return (
    <Card title={t("How flows use it")}>
      <TextInput
        {...field("key")}
        label={t("Key")}
        description={t("What a node's Credential option names.")}
        value={body.key}
        onChange={({ target }) => onChange({ ...body, key: target.value })}
      />
      <Select
        {...field("agentId")}
        label={t("Agent")}
        description={t("The agent that can reach the source.")}
        placeholder={t("Default")}
        clearable
        data={agents}
        value={body.agentId ? String(body.agentId) : null}
        onChange={(id) => set("agentId", id ? Number(id) : undefined)}
      />
      {type?.usesPassword && (
        <TextInput
          {...field("password_env")}
          label={t("Password from the environment")}
          readOnly={props.readOnly || !isAdmin}
          description={t(
            "Instead of a stored password: a variable of the agent's machine. Only an admin sets it, or changes where it goes.",
          )}
          placeholder={isAdmin ? t("e.g. {{example}}", { example: "ERP_PASSWORD" }) : undefined}
          rightSection={
            body.password_env &&
            !props.readOnly && (
              <CloseButton
                aria-label={t("Remove {{name}}", { name: body.password_env })}
                onClick={() => set("password_env", "")}
              />
            )
          }
          value={body.password_env ?? ""}
          onChange={({ target }) => set("password_env", target.value)}
        />
      )}
      <SimpleGrid cols={2}>
        <NumberInput {...cap("max_connections")} label={t("Connections at once")} min={1} />
        <NumberInput {...cap("retries")} label={t("Retries of a run")} min={0} />
      </SimpleGrid>
    </Card>
  );
}
