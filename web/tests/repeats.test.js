import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "./load.js";

const { repeats } = await load("api/repeats.ts");

async function keyOf(path, id) {
  const request = new globalThis.Request(`http://127.0.0.1/api/v1/tenants/7/${path}`, { method: "POST", body: "{}" });
  await repeats.onRequest({ request, id });
  return request.headers.get("Idempotency-Key");
}

for (const path of ["runs", "batches", "schedules/1/firings", "resources/table"])
  test(`${path} has its key again after a lost reply, and a new one after an answer`, async () => {
    const first = await keyOf(path, "lost");
    repeats.onError({ id: "lost" });
    assert.equal(await keyOf(path, "answered"), first);
    await repeats.onResponse({ id: "answered", response: new globalThis.Response("{}") });
    assert.notEqual(await keyOf(path, "new"), first);
  });
