/** A table's access rules in words, and an admin's edits of them. */
import { Anchor, Button, Code, Divider, Group, Stack, Text } from "@mantine/core";
import { IconPencil, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import type { AccessRule } from "../api/bodies";
import { same } from "../api/editing";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import type { Draft } from "../tables/draft";
import type { Stored } from "../tables/queries";
import { AddButton, Card } from "../ui/controls";
import { confirmed } from "../ui/feedback";
import { sentence } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Findings, hasError, under, useErrorInView } from "../ui/remarks";
import { unnamed } from "../ui/remedies";
import { onceSaved } from "../ui/unsaved";
import { RULE_KEYS, RuleFields } from "./RuleFields";
import { EVERYONE, MASK, readersOf, ruleName, useRuleOwners, WAYS, withRuleNames } from "./rules";
import { Closed } from "./withheld";

export function Access({ draft, stored }: { draft: Draft; stored?: Stored }) {
  const columns = stored?.columns.map(({ name }) => name) ?? [];
  const tables = useResourceMap("table");
  const sources = stored?.closedBy?.map((id) => tables.get(id)?.body.nome ?? unnamed(["table", id])).join(", ");
  const { base, body } = draft;
  const findings = draft.findingsOf("access");
  const owner = useRuleOwners().get(base.id);
  const original = owner?.id === base.id ? undefined : owner;
  const mayChange = useMay("admin") && !original;
  const seesAll = useMay("editor");
  const [opened, open] = useState<number>();
  useErrorInView(findings);
  const rules = (original?.body ?? body).access;
  const isOpen = rules ? same(rules, [{ users: [EVERYONE] }]) : !sources;
  // Not `put`: with no rules the table is closed, and without the key it may be open.
  function set(next: AccessRule[], editing?: number) {
    draft.edit((table) => void (table.access = next));
    open(editing);
  }
  async function openToAll() {
    const consequence = t("Once you save, its rules are gone, and every viewer sees all of its rows and values.");
    if (await confirmed(t("Open {{name}} to every viewer?", { name: body.nome }), consequence, t("Open it")))
      set([{ users: [EVERYONE] }]);
  }
  const standing = !rules
    ? sources
      ? t("This table has no rules, but may hold rows of {{sources}}. Only viewers who see all of those see it.", {
          sources,
        })
      : t("This table has no rules: every viewer sees all of it.")
    : isOpen
      ? t("This table is open to every viewer.")
      : !rules.length
        ? t("This table is closed to every viewer.")
        : t(
            "It is closed to viewers whom no rule names. A viewer who is named in several sees what any of them shows.",
          );
  if (!seesAll && rules?.length === 0) return <Closed />;
  return (
    <Card
      title={seesAll || !rules ? t("Who sees what") : t("The rules that apply to you")}
      about={t("Rules bind viewers, here and in every tool that connects. Editors and admins see everything.")}
      action={mayChange && <AddButton onClick={() => set([...(rules ?? []), {}])}>{t("Add a rule")}</AddButton>}
    >
      {original && (
        <Text size="sm">
          {t("This is a clone's table. It follows the rules of")}{" "}
          <Anchor component={Link} to={`/tables/${original.id}?tab=access`} inherit>
            {original.body.nome}
          </Anchor>
          .
        </Text>
      )}
      {rules?.map((rule, place) => {
        const own = under(findings, ["access", place]).map((each) => ({
          ...each,
          where: each.where.slice(2),
          message: withRuleNames(each.message),
        }));
        const isNew = !base.body.access?.some((saved) => same(saved, rule));
        const editing = mayChange && (opened === place || isNew || hasError(own, []));
        const name = ruleName(place);
        return (
          <Stack key={place} gap="xs" role="group" aria-label={name}>
            <Divider />
            <Group wrap="nowrap" align="flex-start" gap={4}>
              <RuleText rule={rule} />
              {mayChange && !editing && (
                <IconButton icon={IconPencil} label={t("Edit {{name}}", { name })} onClick={() => open(place)} />
              )}
              {mayChange && (
                <IconButton
                  icon={IconTrash}
                  label={t("Remove {{name}}", { name })}
                  onClick={() => set(rules.toSpliced(place, 1))}
                />
              )}
            </Group>
            <Findings findings={own.filter(({ where }) => !editing || !RULE_KEYS.includes(String(where[0])))} />
            {editing && (
              <RuleFields
                rule={rule}
                columns={columns}
                findings={own}
                onChange={(next) => set(rules.with(place, next), place)}
              />
            )}
          </Stack>
        );
      })}
      <Divider />
      <Findings findings={findings.filter(({ where }) => where.length === 1)} />
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm">
          {onceSaved(base.body.access, body.access, standing)}{" "}
          {seesAll && !mayChange && !original && t("Only an admin changes that.")}
        </Text>
        {mayChange && (
          <Button variant="default" size="xs" flex="none" onClick={isOpen ? () => set([]) : openToAll}>
            {isOpen ? t("Close it to every viewer") : t("Open it to every viewer")}
          </Button>
        )}
      </Group>
    </Card>
  );
}

function RuleText({ rule }: { rule: AccessRule }) {
  const readers = readersOf(rule);
  const conceal = Object.entries(rule.conceal ?? {});
  return (
    <Stack gap={2} flex={1} miw={0} fz="sm" className="prose">
      <b>{!readers ? t("Choose whom this rule is for") : rule.users?.length ? readers : sentence(readers)}</b>
      {rule.rows === MASK ? (
        <span>{t("Only the rows that meet a condition, which an admin set.")}</span>
      ) : rule.rows ? (
        <span>
          {t("Only the rows where")} <Code>{rule.rows}</Code>
        </span>
      ) : (
        <span>{conceal.length ? t("Every row.") : t("Every row, with nothing concealed.")}</span>
      )}
      {conceal.map(([name, way]) => (
        <span key={name}>
          <Code>{name}</Code> {t("is shown {{way}}.", { way: WAYS[way] })}
        </span>
      ))}
    </Stack>
  );
}
