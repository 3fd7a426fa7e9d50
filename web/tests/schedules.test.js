import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "./load.js";

const { caveats, stillToCome, untilStale } = await load("schedules/standing.ts");
const { newSchedule, notLoadedBy } = await load("schedules/entries.ts");
const { onceSaved } = await load("ui/unsaved.ts");

const ACTIVE = { nome: "a", triggers: [{ type: "Day", start_when: "03:00" }], flows: [{ flow_etl_id: 1 }] };
const PAUSED = { ...ACTIVE, ativo: false };

test("a schedule is called paused only while the saved one is", () => {
  assert.deepEqual(caveats(ACTIVE, PAUSED), [
    "Until you save, it fires as before.",
    "Once you save, it will be paused.",
  ]);
  assert.deepEqual(caveats(PAUSED, PAUSED), ["It is paused, so it will not fire."]);
  assert.deepEqual(caveats(PAUSED, ACTIVE), ["It is paused until you save."]);
});

test("times that are not saved are not given as the schedule's", () => {
  assert.deepEqual(caveats(ACTIVE, { ...ACTIVE, triggers: [] }), ["Until you save, it fires as before."]);
  assert.deepEqual(caveats(undefined, ACTIVE), ["Nothing fires until you save."]);
  assert.deepEqual(caveats(ACTIVE, { ...ACTIVE, nome: "b", ativo: true }), []);
});

test("a sentence about an edit waits for the save", () => {
  assert.equal(onceSaved([], [], "It is closed."), "It is closed.");
  assert.equal(onceSaved(undefined, [], "It is closed."), "Once you save: It is closed.");
});

test("a time leaves the list as it passes", () => {
  const times = ["2026-05-01T03:00:00-03:00", "2026-05-01T03:01:00-03:00"];
  const now = Date.parse("2026-05-01T06:00:58Z");
  assert.deepEqual(stillToCome(times, now), times.slice(1));
  assert.equal(untilStale(times, now), 2200);
  assert.equal(untilStale(times, now + 5000), 15_000);
});

test("flows join a schedule once, and a Temporal one with a window", () => {
  const flows = ["Total", "Temporal", "Incremental"].map((load_type, at) => ({ id: at + 1, body: { load_type } }));
  const listed = [
    { flowId: 1, tag: "erp" },
    { flowId: 3, context: "KeySweep" },
  ];
  assert.deepEqual(newSchedule(notLoadedBy(listed, flows)).flows, [
    { flow_etl_id: 2, context: "Temporal:Days:30" },
    { flow_etl_id: 3 },
  ]);
});
