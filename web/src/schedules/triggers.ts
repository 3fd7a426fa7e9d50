/** Triggers: their names, their first values, and what they mean in words. */
import type { Trigger } from "../api/bodies";
import { scalarText } from "../api/exact";
import { language, t } from "../i18n";

export const TYPES: Record<Trigger["type"], string> = {
  Day: t("Daily"),
  Week: t("Weekly"),
  Month: t("Monthly"),
  Hour: t("Hours"),
  Minute: t("Minutes"),
  Cron: t("Cron"),
  CDC: t("On a change (CDC)"),
};

const weekday = new Intl.DateTimeFormat(language, { weekday: "long", timeZone: "UTC" });
/** From Sunday, as 1 January 2023 was. */
export const WEEKDAYS = [1, 2, 3, 4, 5, 6, 7].map((day) => weekday.format(Date.UTC(2023, 0, day)));

export function newTrigger(type: Trigger["type"], from?: Trigger): Trigger {
  const time = /^\d\d?:\d\d$/.test(scalarText(from?.start_when)) ? from?.start_when : "03:00";
  const start_when = `${new Date().getFullYear()}-01-01T00:00:00Z`;
  switch (type) {
    case "Day":
      return { type, start_when: time };
    case "Week":
    case "Month":
      return { type, period: 1, start_when: time };
    case "Hour":
      return { type, period: 1, start_when };
    case "Minute":
      return { type, period: 15, start_when };
    case "Cron":
      return { type, expression: "0 3 * * 1-5" };
    case "CDC":
      return { type, period: 60, config: { kind: "query-scalar" } };
  }
}

export function inWords(trigger: Trigger): string {
  const time = scalarText(trigger.start_when);
  const n = Number(trigger.period);
  const { start_time: from, end_time: to } = trigger;
  const hours = from || to ? `, ${from || "00:00"}–${to || "23:59"}` : "";
  switch (trigger.type) {
    case "Day":
      return t("Every day at {{time}}", { time });
    case "Week":
      return t("Every {{day}} at {{time}}", { day: WEEKDAYS[n] ?? n, time });
    case "Month":
      return t("Day {{n}} of each month at {{time}}", { n, time });
    case "Hour":
      return (n === 1 ? t("Every hour") : t("Every {{n}} hours", { n })) + hours;
    case "Minute":
      return (n === 1 ? t("Every minute") : t("Every {{n}} minutes", { n })) + hours;
    case "Cron":
      return `Cron ${trigger.expression ?? ""}`;
    case "CDC":
      return t("On a change, checked every {{n}} s", { n });
  }
}
