import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "./load.js";

const { isMended, staleness } = await load("home/health.ts");

test("a run is mended only by a judgement that came after it, and names no problem of its flow or tables", () => {
  const run = { flowId: 1, finishedWhen: "2024-05-01T12:00:00Z", tables: [{ id: 4 }] };
  const health = (time, ...subjects) => ({ at: `2024-05-01T${time}Z`, problems: [{ subjects }] });
  assert.equal(isMended(health("12:00:01", { kind: "table", id: 1 }, { kind: "flow", id: 2 }), run), true);
  assert.equal(isMended(health("12:00:01", { kind: "table", id: 3 }, { kind: "flow", id: 1 }), run), false);
  assert.equal(isMended(health("12:00:01", { kind: "table", id: 4 }), run), false);
  assert.equal(isMended(health("11:59:59"), run), false);
});

test("stale tables come first, then those never loaded, then the oldest", () => {
  const order = [
    { loadedWhen: "2024-05-03T00:00:00Z", staleSince: "2024-05-04T00:00:00Z" },
    { loadedWhen: null, staleSince: null },
    { loadedWhen: "2024-05-01T00:00:00Z", staleSince: null },
    { loadedWhen: "2024-05-02T00:00:00Z", staleSince: null },
  ];
  assert.deepEqual(order.toReversed().toSorted(staleness), order);
});
