/** Numbers and times, in the page's language. */
import { language, t } from "../i18n";

const numbers = new Intl.NumberFormat(language);
const relative = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
const STEPS = [
  ["second", 60],
  ["minute", 60],
  ["hour", 24],
  ["day", 31],
  ["month", 12],
  ["year", Infinity],
] as const;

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

export function fromNow(instant: string) {
  let amount = (Date.parse(instant) - Date.now()) / 1000;
  if (Math.abs(amount) < 5) return relative.format(0, "second");
  for (const [unit, most] of STEPS) {
    if (Math.abs(Math.round(amount)) < most) return relative.format(Math.round(amount), unit);
    amount /= most;
  }
  return instant;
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
