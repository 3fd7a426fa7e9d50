/** A request that makes something bears a key. If its reply is lost and it is sent again, the server does it once. */
import type { Middleware } from "openapi-fetch";

const MAKING =
  /\/tenants\/\d+\/(.+\/)?(runs|batches|firings|tokens|users|clone|publish|restore|discover|resources\/[^/]+)$/;
/** After this, the same request is a new wish. */
const RETRY_MS = 120_000;

const unanswered = new Map<string, { key: string; until: number }>();
const underWay = new Map<string, { asked: string; key: string }>();

function ended(id: string, isLost: boolean) {
  const { asked, key } = underWay.get(id) ?? {};
  underWay.delete(id);
  if (asked && key && isLost) unanswered.set(asked, { key, until: Date.now() + RETRY_MS });
}

export const repeats: Middleware = {
  async onRequest({ request, id }) {
    if (request.method !== "POST" || !MAKING.test(request.url)) return;
    const asked = `${request.url} ${await request.clone().text()}`;
    const earlier = unanswered.get(asked);
    unanswered.delete(asked);
    // Over plain http there is no randomUUID.
    const key =
      earlier && earlier.until > Date.now() ? earlier.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
    request.headers.set("Idempotency-Key", key);
    underWay.set(id, { asked, key });
  },
  // A proxy answers for a server that it lost, and a reply may break off in its body.
  async onResponse({ response, id }) {
    if (!underWay.has(id)) return;
    const whole = await response
      .clone()
      .text()
      .catch(() => undefined);
    ended(id, whole === undefined || !response.status || response.status >= 500);
  },
  onError: ({ id }) => ended(id, true),
};
