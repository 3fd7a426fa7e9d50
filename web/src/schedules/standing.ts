/** What may be said of a schedule that is being edited. */
import type { ScheduleBody } from "../api/bodies";
import { same } from "../api/editing";
import { t } from "../i18n";

function timing({ ativo, timezone, triggers, flows }: ScheduleBody) {
  return [ativo !== false, timezone ?? "", triggers ?? [], Boolean(flows?.length)];
}

/** Why the listed times may not be those at which it fires. */
export function caveats(saved: ScheduleBody | undefined, edited: ScheduleBody): string[] {
  const [wasPaused, isPaused] = [saved?.ativo === false, edited.ativo === false];
  const notes = [];
  if (!saved) notes.push(t("Nothing fires until you save."));
  else if (wasPaused)
    notes.push(isPaused ? t("It is paused, so it will not fire.") : t("It is paused until you save."));
  else if (!same(timing(saved), timing(edited))) notes.push(t("Until you save, it fires as before."));
  if (isPaused && !wasPaused) notes.push(t("Once you save, it will be paused."));
  if (!edited.flows?.length) notes.push(t("Add a flow, or it will not fire."));
  return notes;
}

export function stillToCome(times: string[], now: number) {
  return times.filter((time) => Date.parse(time) > now);
}

/** Milliseconds until the list must be read again: when its first time has passed, and often enough for "in 5 minutes". */
export function untilStale(times: string[], now: number) {
  const [first] = stillToCome(times, now);
  return Math.min(15_000, first ? Date.parse(first) - now + 200 : Infinity);
}
