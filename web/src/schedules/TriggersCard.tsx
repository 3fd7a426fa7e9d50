import { Box, Divider, Group, Input, NumberInput, Select, Stack, TextInput } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { produce } from "immer";

import type { Trigger } from "../api/bodies";
import { put } from "../api/editing";
import { scalarText } from "../api/exact";
import { useDatabases } from "../credentials/usage";
import { t } from "../i18n";
import { CodeEditor } from "../ui/CodeEditor";
import { AddButton, Card } from "../ui/controls";
import { IconButton } from "../ui/IconButton";
import { Findings, hasError, under } from "../ui/remarks";
import { newTrigger, TYPES, WEEKDAYS } from "./triggers";
import type { Form } from "./useSchedule";

const TYPE_CHOICES = Object.entries(TYPES).map(([value, label]) => ({ value, label }));
const DAY_CHOICES = WEEKDAYS.map((label, day) => ({ value: String(day), label }));

export function TriggersCard(form: Form) {
  const add = () => form.edit((draft) => (draft.triggers ??= []).push(newTrigger("Day")));
  return (
    <Card
      title={t("Triggers")}
      about={t("It fires at the times of them all.")}
      action={!form.readOnly && <AddButton onClick={add}>{t("Add a trigger")}</AddButton>}
    >
      {form.body.triggers?.map((trigger, index) => (
        <TriggerFields key={index} {...form} trigger={trigger} index={index} />
      ))}
      <Findings findings={under(form.findings, ["triggers"]).filter(({ where }) => where.length === 1)} />
    </Card>
  );
}

function TriggerFields({ trigger, index, edit, findings, readOnly }: Form & { trigger: Trigger; index: number }) {
  const { type } = trigger;
  const set = <K extends keyof Trigger>(key: K, value: Trigger[K]) =>
    edit(({ triggers }) => triggers?.[index] && put(triggers[index], key, value));
  const text = (key: "start_when" | "start_time" | "end_time" | "expression", label: string, hint: string, w = 84) => (
    <TextInput
      {...{ label, w }}
      placeholder={hint}
      error={hasError(findings, ["triggers", index, key])}
      value={scalarText(trigger[key])}
      onChange={(event) => set(key, event.target.value)}
    />
  );
  const period = (label: string, w = 84) => (
    <NumberInput
      {...{ label, w }}
      allowDecimal={false}
      allowNegative={false}
      hideControls
      error={hasError(findings, ["triggers", index, "period"])}
      value={trigger.period ?? ""}
      onChange={(value) => set("period", value === "" ? null : Number(value))}
    />
  );
  return (
    <Stack gap="xs" role="group" aria-label={t("Trigger {{n}}", { n: index + 1 })}>
      {index > 0 && <Divider />}
      <Group gap="xs" wrap="nowrap" align="flex-start">
        <Group gap="xs" flex={1} align="flex-end">
          <Select
            label={t("Repeats")}
            w={180}
            allowDeselect={false}
            data={TYPE_CHOICES}
            value={type}
            onChange={(next) =>
              next !== type &&
              edit((draft) => draft.triggers?.splice(index, 1, newTrigger(next as Trigger["type"], trigger)))
            }
          />
          {type === "Week" && (
            <Select
              label={t("Weekday")}
              w={160}
              allowDeselect={false}
              data={DAY_CHOICES}
              value={String(trigger.period)}
              onChange={(day) => set("period", Number(day))}
            />
          )}
          {type === "Month" && period(t("Day of the month"), 160)}
          {["Day", "Week", "Month"].includes(type) && text("start_when", t("Time of day"), "HH:MM", 100)}
          {(type === "Hour" || type === "Minute") && (
            <>
              {period(t("Every"), 60)}
              {text("start_time", t("Between"), "00:00", 66)}
              {text("end_time", t("and"), "23:59", 66)}
              {text("start_when", t("Counted from (UTC)"), "2026-01-01T00:00:00Z", 174)}
            </>
          )}
          {type === "Cron" && text("expression", t("Minute, hour, day, month, weekday"), "30 3 * * 1-5", 300)}
          {type === "CDC" && period(t("Seconds between checks"), 200)}
        </Group>
        {!readOnly && (
          <Box mt={28}>
            <IconButton
              label={t("Remove the trigger")}
              icon={IconTrash}
              onClick={() => edit((draft) => draft.triggers?.splice(index, 1))}
            />
          </Box>
        )}
      </Group>
      {type === "CDC" && <Probe config={trigger.config ?? {}} readOnly={readOnly} onChange={(c) => set("config", c)} />}
      <Findings findings={under(findings, ["triggers", index])} />
    </Stack>
  );
}

type Config = Record<string, unknown>;

function Probe({ config, readOnly, onChange }: { config: Config; readOnly: boolean; onChange: (to: Config) => void }) {
  const credentials = useDatabases();
  const set = (key: string, value: unknown) => onChange(produce(config, (draft) => put(draft, key, value)));
  return (
    <>
      <Group gap="xs">
        <Select
          label={t("Credential")}
          w={180}
          searchable
          data={credentials.map(({ body }) => ({ value: body.key, label: body.nome }))}
          value={scalarText(config.credential) || null}
          onChange={(key) => set("credential", key)}
        />
        <NumberInput
          label={t("Timeout in seconds")}
          w={200}
          placeholder="30"
          allowDecimal={false}
          hideControls
          value={scalarText(config.timeout_seconds)}
          onChange={(value) => set("timeout_seconds", value === "" ? null : Number(value))}
        />
      </Group>
      <Input.Wrapper label={t("Query")} description={t("A SELECT of one value. It fires when the value changes.")}>
        <Box mt={4}>
          <CodeEditor
            label={t("Query")}
            language="sql"
            minHeight="60px"
            placeholder="SELECT max(atualizado_em) FROM pedidos"
            value={scalarText(config.sql)}
            onChange={readOnly ? undefined : (sql) => set("sql", sql)}
          />
        </Box>
      </Input.Wrapper>
    </>
  );
}
