import { Button, Group, Select, TagsInput, Text, TextInput } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";

import type { TableBody } from "../api/bodies";
import { withKey } from "../api/editing";
import { t } from "../i18n";
import { IconButton } from "../ui/IconButton";

type Check = NonNullable<TableBody["checks"]>[number];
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
  checks,
  names,
  onChange,
}: {
  checks: Check[];
  names: string[];
  onChange?: (checks: Check[]) => void;
}) {
  const readOnly = !onChange;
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
        return (
          <Group
            key={place}
            gap="xs"
            wrap="nowrap"
            align="flex-start"
            role="group"
            aria-label={t("Check {{number}}", { number: place + 1 })}
          >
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
                flex={1}
                placeholder="VALOR >= 0"
                styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
                readOnly={readOnly}
                value={check.sql ?? ""}
                onChange={(event) => change({ ...check, sql: event.currentTarget.value })}
              />
            ) : (
              <TagsInput
                aria-label={t("Columns")}
                flex={1}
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
        );
      })}
      {onChange && (
        <Button
          variant="default"
          size="xs"
          w="fit-content"
          leftSection={<IconPlus size={16} />}
          onClick={() => onChange([...checks, { not_null: [] }])}
        >
          {t("Add a check")}
        </Button>
      )}
    </>
  );
}
