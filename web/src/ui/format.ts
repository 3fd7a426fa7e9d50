/** Numbers and times, in the page's language. */
import { language, t } from "../i18n";

const numbers = new Intl.NumberFormat(language);
const relative = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
// "Last month" would be a claim about the calendar, which a rounded count cannot make.
const counted = new Intl.RelativeTimeFormat(language);
const STEPS = [
  ["second", 60],
  ["minute", 60],
  ["hour", 24],
] as const;
const DAY = 86_400_000;
const OWN_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

export function count(value: number) {
  return numbers.format(value);
}

export function rowCount(value: number) {
  return value === 1 ? t("1 row") : t("{{rows}} rows", { rows: count(value) });
}

/** In powers of 1000, as the server's limits are. */
export function byteSize(bytes: number) {
  let amount = bytes;
  for (const unit of ["B", "kB", "MB"]) {
    if (amount < 999.95) return `${count(Math.round(amount * 10) / 10)} ${unit}`;
    amount /= 1000;
  }
  return `${count(Math.round(amount * 10) / 10)} GB`;
}

export function duration(milliseconds: number) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${count(Math.round(milliseconds))} ms`;
  if (seconds < 60) return `${count(Math.round(milliseconds / 100) / 10)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

const calendars = new Map<string, Intl.DateTimeFormat>();

/** As YYYY-MM-DD. */
export function dayIn(timeZone: string, instant: number) {
  const calendar = calendars.get(timeZone) ?? new Intl.DateTimeFormat("sv", { timeZone });
  calendars.set(timeZone, calendar);
  return calendar.format(instant);
}

/** Beyond 24 hours, days are counted on the zone's calendar; by default, the browser's. */
export function fromNow(instant: string, timeZone = OWN_ZONE, now = Date.now()) {
  const then = Date.parse(instant);
  if (Number.isNaN(then)) return instant;
  let amount = (then - now) / 1000;
  if (Math.abs(amount) < 5) return relative.format(0, "second");
  for (const [unit, most] of STEPS) {
    if (Math.abs(Math.round(amount)) < most) return relative.format(Math.round(amount), unit);
    amount /= most;
  }
  const days = (Date.parse(dayIn(timeZone, then)) - Date.parse(dayIn(timeZone, now))) / DAY;
  if (Math.abs(days) <= 45) return relative.format(days, "day");
  const months = Math.round(days / 30.44);
  return Math.abs(months) < 24 ? counted.format(months, "month") : counted.format(Math.round(days / 365.25), "year");
}

const clocks = new Map<string, Intl.DateTimeFormat>();

export function dateTime(instant: string, timeZone: string) {
  // Making a formatter costs more than a hundred uses of one.
  const clock =
    clocks.get(timeZone) ??
    new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23", timeZone });
  clocks.set(timeZone, clock);
  return clock.format(new Date(instant));
}

export function sentence(text: string) {
  // Not a name such as flow:3 or fato_vendas.
  return /^\p{Ll}+(\s|\.$)/u.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}

/** For a search that minds neither case nor accents. */
export function folded(text: string) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}
