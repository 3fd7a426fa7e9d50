/** The Lakehouse's filter: conditions, in groups that nest. */
import { Autocomplete, Group, SegmentedControl, Select, Stack } from "@mantine/core";

import { tableIdOf } from "../../api/bodies";
import { isMap, withKey } from "../../api/editing";
import { isScalar, scalarText } from "../../api/exact";
import type { KnownTable } from "../../forms/completion";
import { type FieldProps, useForm } from "../../forms/form";
import classes from "../../forms/forms.module.css";
import { AddButton, Frame, RemoveButton } from "../../forms/Frame";
import { FreeField } from "../../forms/FreeField";
import type { Values } from "../../forms/schema";
import { t } from "../../i18n";
import { useTableColumns } from "./columns";
import { FilterValue, literalType } from "./FilterValue";
import { useSelectedNode } from "./selected";

const OPERATORS = {
  eq: t("equals"),
  ne: t("differs from"),
  lt: t("less than"),
  le: t("at most"),
  gt: t("greater than"),
  ge: t("at least"),
  between: t("between"),
  in: t("is one of"),
  like: t("is like"),
  is_null: t("is null"),
  not_null: t("is not null"),
};
const BLANK = { op: "eq", value: "" };

interface Props {
  rule: Values;
  /** As 2.1, for the labels. */
  number: string;
  columns: KnownTable["columns"];
  onChange: (rule: Values | undefined) => void;
}

function joinOf(rule: Values) {
  return ["and", "or"].find((key) => Array.isArray(rule[key]) && rule[key].length > 0);
}

function isDrawable(rule: unknown): boolean {
  if (!isMap(rule)) return false;
  const forms = [rule.column ?? rule.op, rule.and, rule.or].filter((form) => [form ?? []].flat().length);
  if (forms.length > 1) return false;
  const join = joinOf(rule);
  if (join) return [rule[join]].flat().every(isDrawable);
  return [rule.value ?? []].flat().every((each) => isScalar(each) || (isMap(each) && "var" in each));
}

export function FilterBuilder(field: FieldProps) {
  const node = useSelectedNode();
  const columns = useTableColumns(node && tableIdOf(node));
  if (field.value != null && !isDrawable(field.value)) return <FreeField {...field} />;
  const rule = isMap(field.value) ? field.value : undefined;
  // A lone condition is drawn as a group of one, and stays written as it was.
  const lone = !rule || !joinOf(rule);
  function change(next: Values | undefined) {
    const parts = next?.and;
    field.onChange(lone && Array.isArray(parts) && parts.length === 1 ? parts[0] : next);
  }
  return (
    <Frame field={field}>
      <RuleGroup rule={lone ? { and: rule ? [rule] : [] } : rule} number="" columns={columns} onChange={change} />
    </Frame>
  );
}

function RuleGroup({ rule, number, columns, onChange }: Props) {
  const { readOnly } = useForm();
  const join = joinOf(rule) ?? "and";
  const parts = [rule[join]].flat().filter(isMap);
  const change = (next: Values[]) => onChange(next.length ? withKey(rule, join, next) : undefined);
  const name = number ? t("Group {{number}}", { number }) : undefined;
  return (
    <Stack gap={6} className={name && classes.nest} role={name && "group"} aria-label={name}>
      {(name || parts.length > 1) && (
        <Group justify="space-between">
          <SegmentedControl
            size="xs"
            readOnly={readOnly}
            data={[
              { value: "and", label: t("All of these") },
              { value: "or", label: t("Any of these") },
            ]}
            value={join}
            onChange={(next) => onChange(withKey(withKey(rule, join, undefined), next, parts))}
          />
          {name && <RemoveButton name={name} onClick={() => onChange(undefined)} />}
        </Group>
      )}
      {parts.map((part, place) => {
        const Part = joinOf(part) ? RuleGroup : Condition;
        return (
          <Part
            key={place}
            rule={part}
            number={`${number && `${number}.`}${place + 1}`}
            columns={columns}
            onChange={(next) =>
              change(parts.map((old, at) => (at === place ? next : old)).filter((each) => each !== undefined))
            }
          />
        );
      })}
      <Group gap={4}>
        <AddButton text={t("Add condition")} onClick={() => change([...parts, { column: "", ...BLANK }])} />
        <AddButton
          text={t("Add group")}
          onClick={() => change([...parts, { [join === "and" ? "or" : "and"]: [{ column: "", ...BLANK }] }])}
        />
      </Group>
    </Stack>
  );
}

/** As many values as the operator takes. */
function fit(op: string, values: unknown[]) {
  if (op === "is_null" || op === "not_null") return undefined;
  const [first = "", second = ""] = values;
  return op === "between" ? [first, second] : op === "in" ? [first, ...values.slice(1)] : first;
}

function Condition({ rule, number, columns, onChange }: Props) {
  const { readOnly } = useForm();
  const column = scalarText(rule.column);
  const op = scalarText(rule.op);
  const values: unknown[] = [fit(op, [rule.value ?? []].flat()) ?? []].flat();
  const set = (next: unknown[], as = op) => onChange(withKey({ ...rule, op: as }, "value", fit(as, next)));
  const usual = literalType(columns.find(({ name }) => name.toUpperCase() === column.toUpperCase())?.type);
  const name = t("Condition {{number}}", { number });
  return (
    <Stack gap={6} className={classes.card} role="group" aria-label={name}>
      <Group gap={6} wrap="nowrap">
        <Autocomplete
          size="xs"
          flex={1}
          aria-label={t("Column")}
          placeholder={t("Column")}
          readOnly={readOnly}
          data={columns.map((each) => each.name)}
          value={column}
          onChange={(next) => onChange({ ...rule, column: next })}
        />
        <Select
          size="xs"
          w={130}
          aria-label={t("Operator")}
          readOnly={readOnly}
          allowDeselect={false}
          data={Object.entries(OPERATORS).map(([value, label]) => ({ value, label }))}
          value={op}
          onChange={(next) => next && set(values, next)}
        />
        <RemoveButton name={name} onClick={() => onChange(undefined)} />
      </Group>
      {values.map((value, place) => {
        const label = t("Value {{number}}", { number: place + 1 });
        const remove = () => set(values.filter((_value, at) => at !== place));
        return (
          <FilterValue
            key={place}
            label={label}
            value={value}
            usual={op === "like" ? "text" : usual}
            onChange={(next) => set(values.map((old, at) => (at === place ? next : old)))}
            action={op === "in" && values.length > 1 && <RemoveButton name={label} onClick={remove} />}
          />
        );
      })}
      {op === "in" && (
        <Group>
          <AddButton text={t("Add value")} onClick={() => set([...values, ""])} />
        </Group>
      )}
    </Stack>
  );
}
