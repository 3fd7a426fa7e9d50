/** A run's context, as its text and in words. The server has the last word on what a text means. */
import type { LoadType } from "../api/bodies";
import { language, t } from "../i18n";
import { dayIn } from "../ui/format";

export const FORMS = {
  "Temporal:Days:": t("Last days"),
  "Temporal:Future:": t("Next days"),
  "Temporal:Month:Current": t("Current month"),
  "Temporal:Month:Previous": t("Previous month"),
  "Temporal:Months:": t("Last months"),
  "Temporal:Month:": t("A given month"),
  "Temporal:Year:Current": t("Current year"),
  "Temporal:Year:": t("A given year"),
  "Temporal:Range:": t("Date range"),
  Incremental: t("Incremental"),
  KeySweep: t("Sync deletions"),
  Total: t("Total"),
  Reconcile: t("Reconcile"),
};
export type Form = keyof typeof FORMS;
const ALL = Object.keys(FORMS) as Form[];

/** A verify or a repair is `comparing`: it takes all rows, or one window. */
export function formsFor(loadType: LoadType, hasSweep: boolean, comparing = false): Form[] {
  const windows = loadType === "Temporal" ? ALL.filter((form) => form.startsWith("Temporal")) : [];
  if (comparing) return [...windows, "Total"];
  const own: Form[] = loadType !== "Incremental" ? windows : hasSweep ? ["Incremental", "KeySweep"] : ["Incremental"];
  return [...own, "Total", "Reconcile"];
}

/** The form of a context, and what follows it. */
export function split(context: string): [Form | undefined, string] {
  const form = ALL.find((each) => (each.endsWith(":") ? context.startsWith(each) : context === each));
  return [form, context.slice(form?.length)];
}

export function defaultContext(loadType: LoadType) {
  return loadType === "Temporal" ? "Temporal:Days:30" : loadType;
}

/** As YYYY-MM-DD. */
export function todayIn(timeZone: string) {
  return dayIn(timeZone, Date.now());
}

/** The first and the last day, in UTC; undefined if the text gives no window. */
export function windowOf(context: string, today: string): [Date, Date] | undefined {
  const [form, rest] = split(context);
  const now = new Date(today);
  const year = now.getUTCFullYear();
  const month = now.getUTCMonth();
  const day = now.getUTCDate();
  const [first, last] = ((): number[] => {
    const months = (y: number, m: number, count: number) => [Date.UTC(y, m, 1), Date.UTC(y, m + count, 0)];
    const given = /^(0?[1-9]|1[0-2])-([1-9]\d{3})$/.exec(rest);
    if (form === "Temporal:Days:" && /^\d+$/.test(rest)) return [Date.UTC(year, month, day - Number(rest)), +now];
    if (form === "Temporal:Future:" && /^\d+$/.test(rest)) return [+now, Date.UTC(year, month, day + Number(rest))];
    if (form === "Temporal:Month:Current") return months(year, month, 1);
    if (form === "Temporal:Month:Previous") return months(year, month - 1, 1);
    if (form === "Temporal:Months:" && /^\d+$/.test(rest)) return months(year, month - Number(rest), Number(rest) + 1);
    if (form === "Temporal:Month:" && given) return months(Number(given[2]), Number(given[1]) - 1, 1);
    if (form === "Temporal:Year:Current") return months(year, 0, 12);
    if (form === "Temporal:Year:" && /^[1-9]\d{3}$/.test(rest)) return months(Number(rest), 0, 12);
    if (form === "Temporal:Range:" && /^[\d-]{10}\.\.[\d-]{10}$/.test(rest)) return rest.split("..").map(Date.parse);
    return [];
  })();
  return first !== undefined && last !== undefined && first <= last ? [new Date(first), new Date(last)] : undefined;
}

/** False while a window is half typed, or ends before it starts. */
export function isComplete(context: string) {
  return !context.startsWith("Temporal") || windowOf(context, todayIn("UTC")) !== undefined;
}

const SHORT_DAYS = new Intl.DateTimeFormat(language, { dateStyle: "short", timeZone: "UTC" });
const DAYS = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeZone: "UTC" });
export const monthNames = new Intl.DateTimeFormat(language, { month: "long", timeZone: "UTC" });
const months = new Intl.DateTimeFormat(language, { month: "long", year: "numeric", timeZone: "UTC" });

export function windowText([first, last]: [Date, Date], days = DAYS) {
  return t("{{first}} to {{last}}", { first: days.format(first), last: days.format(last) });
}

/** Short, for a list. */
export function contextText(context: string) {
  const [form, rest] = split(context);
  if (!form?.endsWith(":")) return form ? FORMS[form] : context;
  if (form === "Temporal:Days:") return rest === "1" ? t("Last day") : t("Last {{days}} days", { days: rest });
  if (form === "Temporal:Future:") return rest === "1" ? t("Next day") : t("Next {{days}} days", { days: rest });
  if (form === "Temporal:Months:") return t("This month and {{months}} before", { months: rest });
  if (form === "Temporal:Year:") return t("Year {{year}}", { year: rest });
  const window = windowOf(context, "2000-01-01");
  return !window ? context : form === "Temporal:Month:" ? months.format(window[0]) : windowText(window, SHORT_DAYS);
}
