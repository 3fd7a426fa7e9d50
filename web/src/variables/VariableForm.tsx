import { Alert, Checkbox, Group, Input, PasswordInput, Select, Stack, TagsInput, TextInput } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { type Draft, produce } from "immer";
import { useState } from "react";

import type { GlobalVariable } from "../api/bodies";
import { put } from "../api/editing";
import { type Scalar, scalarText } from "../api/exact";
import { type Resource, saveResources, useChoices } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { AddButton } from "../ui/controls";
import { FormModal } from "../ui/FormModal";
import { IconButton } from "../ui/IconButton";
import { unnamed } from "../ui/remedies";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { setValue, ValueField } from "./ValueField";

type Stored = Resource<"variables"> | undefined;

/** They are one resource, which does not exist until the first is saved. */
export function saveVariables(stored: Stored, items: GlobalVariable[]) {
  return saveResources([
    { kind: "variables", id: 0, body: { ...stored?.body, items }, version: stored?.version ?? null },
  ]);
}

export function VariableForm(props: { stored: Stored; name?: string; onClose: () => void }) {
  const agents = useChoices("agent");
  const isAdmin = useMay("admin");
  const [stored] = useState(props.stored);
  const items = stored?.body.items ?? [];
  const was = items.find((each) => each.key === props.name);
  const [item, setItem] = useState<GlobalVariable>(was ?? { key: "" });
  const edit = (change: (draft: Draft<GlobalVariable>) => void) => setItem(produce(item, (d) => void change(d)));
  const save = useAction({
    mutationFn: () => saveVariables(stored, was ? items.map((each) => (each === was ? item : each)) : [...items, item]),
    onSuccess: props.onClose,
  });

  // A secret is stored under its name and its agent. Once either changes, a blank would lose it.
  const keeps = Boolean(was?.is_secret && item.is_secret && was.key === item.key);
  const retype = Boolean(was?.is_secret) && !keeps;
  const locked = !isAdmin && Boolean(was?.hosts?.length);
  const overrides = item.agent_overrides ?? [];
  const free = agents.filter(({ value }) => !overrides.some(({ tokenId }) => String(tokenId) === value));
  const taken = items.some((each) => each !== was && each.key === item.key);
  const lacking = retype && [item, ...overrides].some(({ value }) => value == null);
  const field = (label: string, value: Scalar | undefined, kept: boolean, set: (to: Scalar | undefined) => void) =>
    item.is_secret ? (
      <PasswordInput
        aria-label={label}
        flex={1}
        autoComplete="new-password"
        required={!kept}
        placeholder={kept ? t("Blank keeps what is stored") : undefined}
        value={scalarText(value)}
        onChange={(event) => set(event.target.value || undefined)}
      />
    ) : (
      <ValueField label={label} value={value} onChange={set} />
    );
  return (
    <FormModal
      title={was ? t("Edit {{name}}", { name: was.key }) : t("New variable")}
      verb={t("Save")}
      size="lg"
      busy={save.isPending}
      blocked={taken || lacking}
      onSubmit={save.mutate}
      onClose={props.onClose}
    >
      <TextInput
        label={t("Name")}
        description={t("Letters, digits and underscores, as in DATA_CORTE.")}
        required
        withAsterisk={false}
        data-autofocus
        readOnly={locked}
        error={taken && t("Another variable has this name.")}
        value={item.key}
        onChange={(event) => edit((draft) => (draft.key = event.target.value.trim()))}
      />
      <Input.Wrapper label={t("Value")} labelElement="div">
        {field(t("Value"), item.value, keeps, (to) => edit((draft) => setValue(draft, to)))}
      </Input.Wrapper>
      <Checkbox
        label={t("Secret")}
        description={t(
          "It is stored encrypted and masked. Any editor can still read it, through a script or an HTTP node, unless an admin binds it to hosts.",
        )}
        disabled={locked}
        checked={Boolean(item.is_secret)}
        onChange={({ target: { checked } }) =>
          edit((draft) => {
            put(draft, "is_secret", checked || null);
            if (!checked) delete draft.hosts;
          })
        }
      />
      {item.is_secret && (isAdmin || locked) && (
        <TagsInput
          label={t("Hosts")}
          description={t("Only these hosts receive it, and no script or SQL does. Only an admin sets them.")}
          placeholder={item.hosts?.length ? undefined : t("e.g. {{example}}", { example: "api.example.com" })}
          readOnly={!isAdmin}
          splitChars={[",", " "]}
          value={item.hosts ?? []}
          onChange={(hosts) => edit((draft) => put(draft, "hosts", hosts))}
        />
      )}
      {lacking && (
        <Alert color="yellow">
          {t("The stored secret cannot be read back. To rename it or to make it visible, type each value again.")}
        </Alert>
      )}
      <TextInput
        label={t("Description")}
        value={item.description ?? ""}
        onChange={(event) => edit((draft) => put(draft, "description", event.target.value))}
      />
      <Stack gap="xs">
        <Group justify="space-between">
          <Input.Wrapper
            label={t("Values by agent")}
            labelElement="div"
            description={t("An agent that is listed here gets its own value.")}
          />
          {free[0] && (
            <AddButton
              onClick={() => edit((d) => (d.agent_overrides ??= []).push({ tokenId: Number(free[0]?.value) }))}
            >
              {t("Add an agent's value")}
            </AddButton>
          )}
        </Group>
        {overrides.map(({ tokenId, value }, index) => {
          const own = agents.find((each) => each.value === String(tokenId));
          const name = own?.label ?? unnamed(["agent", tokenId]);
          const kept = keeps && Boolean(was?.agent_overrides?.some((each) => each.tokenId === tokenId));
          return (
            <Group key={index} gap="xs" wrap="nowrap" align="baseline">
              <Select
                aria-label={t("Agent")}
                w={160}
                allowDeselect={false}
                disabled={kept}
                data={[{ value: String(tokenId), label: name }, ...free]}
                value={String(tokenId)}
                onChange={(id) => edit(({ agent_overrides: all }) => all?.[index] && (all[index].tokenId = Number(id)))}
              />
              {field(t("Value on {{name}}", { name }), value, kept, (to) =>
                edit(({ agent_overrides: all }) => all?.[index] && setValue(all[index], to)),
              )}
              <IconButton
                label={t("Remove {{name}}", { name })}
                icon={IconTrash}
                onClick={() => edit((draft) => put(draft, "agent_overrides", overrides.toSpliced(index, 1)))}
              />
            </Group>
          );
        })}
      </Stack>
      <Failure error={save.error} />
    </FormModal>
  );
}
