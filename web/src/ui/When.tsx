import { useEffect, useReducer } from "react";

import { useTenant } from "../shell/session";
import { dateTime, fromNow } from "./format";

/** An instant, as "5 minutes ago" or, if `exact`, on the tenant's clock. The other form is its tooltip. */
export function When({ at, exact }: { at: string | null | undefined; exact?: boolean }) {
  const { timezone } = useTenant();
  const [, again] = useReducer((turn: number) => turn + 1, 0);
  useEffect(() => {
    const timer = setInterval(again, 15_000);
    return () => clearInterval(timer);
  }, []);
  if (!at) return "–";
  const clock = dateTime(at, timezone);
  return (
    <time
      dateTime={at}
      title={exact ? `${fromNow(at)} (${timezone})` : `${clock} (${timezone})`}
      style={{ whiteSpace: "nowrap" }}
    >
      {exact ? clock : fromNow(at)}
    </time>
  );
}
