import { Group, NumberInput, Select, Stack, Text, TextInput } from "@mantine/core";

import type { LoadType } from "../api/bodies";
import { t } from "../i18n";
import { useTenant } from "../shell/session";
import { type Form, FORMS, formsFor, monthNames, split, todayIn, windowOf, windowText } from "./contexts";

interface Props {
  /** None for the flows of a tag, which may be of any type. */
  loadType?: LoadType;
  hasSweep: boolean;
  /** As a run or a schedule takes it, such as `Temporal:Days:30`. Empty is the flow's own. */
  value: string;
  /** A window may be half typed: see `isComplete`. */
  onChange: (context: string) => void;
  disabled?: boolean;
  /** For a verify or a repair, under which Total replaces nothing. */
  comparing?: boolean;
}

const MONTHS = Array.from({ length: 12 }, (_, month) => ({
  value: String(month + 1),
  label: monthNames.format(Date.UTC(2000, month)),
}));
const OWN = "own";
const WHOLE = { allowDecimal: false, allowNegative: false, w: 110 };
const MEANINGS: Partial<Record<Form, string>> = {
  Total: t("Reads the whole source, and replaces all that this flow has loaded."),
  Incremental: t("Reads what has changed since the last load."),
  KeySweep: t("Reads only the source's keys, and removes the rows that it no longer has."),
  Reconcile: t("Reads the whole source, and mends what the loads could not see."),
};

function choices(forms: Form[]) {
  const items = (windows: boolean) =>
    forms.filter((form) => form.startsWith("Temporal") === windows).map((value) => ({ value, label: FORMS[value] }));
  return [...items(false), { group: "Temporal", items: items(true) }];
}

export function ContextField({ loadType, hasSweep, value, onChange, disabled, comparing }: Props) {
  const today = todayIn(useTenant().timezone);
  const [form, rest] = split(value || (loadType === "Temporal" ? "" : (loadType ?? "")));
  const offered = loadType ? formsFor(loadType, hasSweep, comparing) : (Object.keys(FORMS) as Form[]);
  const own = !loadType && !value;
  const fits = own || (form !== undefined && offered.includes(form));
  const window = windowOf(value, today);
  const meaning = window
    ? t("Run today, it reads {{window}}, both days included.", { window: windowText(window) })
    : comparing && form === "Total"
      ? t("Compares all the rows that this flow answers for.")
      : own
        ? t("Each flow loads as its type says. One that loads by window needs its dates.")
        : form && MEANINGS[form];
  const starts: Partial<Record<Form, string>> = {
    "Temporal:Days:": "30",
    "Temporal:Future:": "30",
    "Temporal:Months:": "2",
    "Temporal:Month:": `${Number(today.slice(5, 7))}-${today.slice(0, 4)}`,
    "Temporal:Year:": today.slice(0, 4),
    "Temporal:Range:": `${today.slice(0, 8)}01..${today}`,
  };
  return (
    <Stack gap={4}>
      <Group gap="xs" align="flex-end">
        <Select
          label={t("Context")}
          flex="1 1 170px"
          data={[...(loadType ? [] : [{ value: OWN, label: t("Each flow's own") }]), ...choices(offered)]}
          value={own ? OWN : fits ? form : null}
          onChange={(chosen) => chosen && onChange(chosen === OWN ? "" : chosen + (starts[chosen as Form] ?? ""))}
          allowDeselect={false}
          maxDropdownHeight={350}
          error={!fits}
          disabled={disabled}
        />
        {fits && form && <Details form={form} rest={rest} disabled={disabled} set={(text) => onChange(form + text)} />}
      </Group>
      <Text size="xs" c={fits && meaning ? "dimmed" : "var(--mantine-color-error)"} aria-live="polite">
        {fits
          ? (meaning ?? t("Fill in the window. It cannot end before it starts."))
          : value
            ? t("{{context}} does not fit this flow. Choose another context.", { context: value })
            : t("Choose the window that the run reads.")}
      </Text>
    </Stack>
  );
}

function Details(props: { form: Form; rest: string; set: (rest: string) => void; disabled?: boolean }) {
  const { form, rest, set, disabled } = props;
  const [first = "", second = ""] = rest.split(form === "Temporal:Range:" ? ".." : "-");
  const whole = (label: string, value: string, change: (text: string) => void) => (
    <NumberInput {...WHOLE} label={label} value={value} onChange={(n) => change(String(n))} disabled={disabled} />
  );
  const day = (label: string, value: string, change: (text: string) => void) => (
    <TextInput type="date" label={label} value={value} onChange={(e) => change(e.target.value)} disabled={disabled} />
  );
  switch (form) {
    case "Temporal:Days:":
    case "Temporal:Future:":
      return whole(t("Days"), rest, set);
    case "Temporal:Months:":
      return whole(t("Months before"), rest, set);
    case "Temporal:Year:":
      return whole(t("Year"), rest, set);
    case "Temporal:Month:":
      return (
        <>
          <Select
            label={t("Month")}
            w={140}
            data={MONTHS}
            value={String(Number(first))}
            onChange={(month) => month && set(`${month}-${second}`)}
            disabled={disabled}
          />
          {whole(t("Year"), second, (year) => set(`${first}-${year}`))}
        </>
      );
    case "Temporal:Range:":
      return (
        <>
          {day(t("First day"), first, (text) => set(`${text}..${second}`))}
          {day(t("Last day"), second, (text) => set(`${first}..${text}`))}
        </>
      );
    default:
      return null;
  }
}
