import { useEffect, useReducer } from "react";

import { useTenant } from "../shell/session";
import { dateTime, fromNow } from "./format";

const TICK = 15_000;

/** Draws its caller again as time passes, and at once when a tab that slept is shown. */
function useTicking() {
  const [, again] = useReducer((turn: number) => turn + 1, 0);
  useEffect(() => {
    const timer = setInterval(again, TICK);
    document.addEventListener("visibilitychange", again);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", again);
    };
  }, []);
}

/** The bare words, such as "tomorrow", for beside a time that is shown in this zone. */
export function FromNow({ at, zone }: { at: string; zone: string }) {
  useTicking();
  return fromNow(at, zone);
}

/** An instant, as "5 minutes ago" or, if `exact`, on the clock of the tenant or of `zone`. The other is its tooltip. */
export function When({ at, exact, zone }: { at: string | null | undefined; exact?: boolean; zone?: string }) {
  const tenant = useTenant();
  useTicking();
  if (!at) return "–";
  const timezone = zone ?? tenant.timezone;
  const [clock, words] = [dateTime(at, timezone), fromNow(at, timezone)];
  return (
    <time dateTime={at} title={`${exact ? words : clock} (${timezone})`} style={{ whiteSpace: "nowrap" }}>
      {exact ? clock : words}
    </time>
  );
}
