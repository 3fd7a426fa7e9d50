import { Button, Group, Select, Stack, TagsInput, Text, TextInput } from "@mantine/core";
import { IconPlayerPlay, IconPlus, IconTrash } from "@tabler/icons-react";

import { withKey } from "../api/editing";
import { t } from "../i18n";
import { IconButton } from "../ui/IconButton";
import { Findings, hasError, under, useErrorInView } from "../ui/remarks";
import { Failure } from "../ui/states";
import type { Draft } from "./draft";
import { type Check, TriedCheck, useTrial } from "./TriedChecks";

type Rule = "not_null" | "unique" | "sql";

const RULES: { value: Rule; label: string }[] = [
  { value: "not_null", label: t("Never null") },
  { value: "unique", label: t("Never repeated") },
  { value: "sql", label: t("SQL condition") },
];
const SEVERITIES = [
  { value: "error", label: t("Fail the run") },
  { value: "warning", label: t("Only warn") },
];

function ruleOf(check: Check): Rule {
  return (RULES.find(({ value }) => check[value]?.length) ?? RULES.find(({ value }) => value in check))?.value ?? "sql";
}

function withRule(check: Check, rule: Rule): Check {
  const rest = RULES.reduce((left, { value }) => withKey(left, value, undefined), check);
  return { [rule]: rule === "sql" ? "" : (check.not_null ?? check.unique ?? []), ...rest };
}

/** Without `onChange` they are read-only. */
export function Checks({
  draft,
  loaded,
  names,
  onChange,
}: {
  draft: Draft;
  loaded: boolean;
  names: string[];
  onChange?: (checks: Check[]) => void;
}) {
  const readOnly = !onChange;
  const checks = draft.body.checks ?? [];
  const findings = draft.findingsOf("checks");
  useErrorInView(findings);
  const { trial, resultOf } = useTrial(draft.base.id);
  const filled = checks.filter((check) => check[ruleOf(check)]?.length);
  return (
    <>
      {!checks.length && (
        <Text size="sm" c="dimmed">
          {t("No checks yet. One can stop a run that brings nulls, repeats or impossible values.")}
        </Text>
      )}
      {checks.map((check, place) => {
        const rule = ruleOf(check);
        const change = (next: Check) => onChange?.(checks.with(place, next));
        const tried = resultOf(check);
        const error = hasError(findings, ["checks", place]);
        return (
          <Stack key={place} gap={6} role="group" aria-label={t("Check {{number}}", { number: place + 1 })}>
            <Group gap="xs" align="flex-start">
              <Select
                aria-label={t("Rule")}
                w={160}
                data={RULES}
                allowDeselect={false}
                readOnly={readOnly}
                value={rule}
                onChange={(next) => next && next !== rule && change(withRule(check, next as Rule))}
              />
              {rule === "sql" ? (
                <TextInput
                  aria-label={t("SQL condition")}
                  flex="1 1 180px"
                  error={error}
                  placeholder="VALOR >= 0"
                  styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
                  readOnly={readOnly}
                  value={check.sql ?? ""}
                  onChange={(event) => change({ ...check, sql: event.currentTarget.value })}
                />
              ) : (
                <TagsInput
                  aria-label={t("Columns")}
                  flex="1 1 180px"
                  error={error}
                  placeholder={check[rule]?.length ? undefined : t("Choose or type a column")}
                  data={names}
                  splitChars={[]}
                  readOnly={readOnly}
                  value={check[rule] ?? []}
                  onChange={(columns) => change({ ...check, [rule]: columns })}
                />
              )}
              <Select
                aria-label={t("When it is broken")}
                w={170}
                data={SEVERITIES}
                allowDeselect={false}
                readOnly={readOnly}
                value={check.severity ?? "error"}
                onChange={(next) => change(withKey(check, "severity", next === "warning" ? next : undefined))}
              />
              {onChange && (
                <IconButton
                  icon={IconTrash}
                  size={36}
                  label={t("Remove")}
                  onClick={() => onChange(checks.toSpliced(place, 1))}
                />
              )}
            </Group>
            <Findings findings={under(findings, ["checks", place])} />
            {tried && <TriedCheck tried={tried} check={check} />}
          </Stack>
        );
      })}
      <Failure error={trial.error} />
      <Group gap="xs">
        {onChange && (
          <Button
            variant="default"
            size="xs"
            leftSection={<IconPlus size={16} />}
            onClick={() => onChange([...checks, { not_null: [] }])}
          >
            {t("Add a check")}
          </Button>
        )}
        {loaded && filled.length > 0 && (
          <Button
            variant="default"
            size="xs"
            leftSection={<IconPlayerPlay size={16} />}
            loading={trial.isPending}
            onClick={() => trial.mutate(filled)}
          >
            {t("Try on the stored rows")}
          </Button>
        )}
      </Group>
    </>
  );
}
