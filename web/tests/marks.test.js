import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "./load.js";

const { partsOf } = await load("ui/marks.ts");
const { remedyLink } = await load("ui/remedies.ts");

test("only the marked words are a subject, though a user's text looks the same", () => {
  const mark = { text: "flow:2", after: 2, subject: ["flow", 2] };
  assert.deepEqual(partsOf("'flow:21 flow:2' of flow:2.", [mark]), ["'flow:21 flow:2' of ", mark, "."]);
});

test("a message with no marks, or whose marked words are gone, stays as it is", () => {
  const text = "flow:2: run with --force.";
  assert.deepEqual(partsOf(text), [text]);
  assert.deepEqual(partsOf(text, [{ text: "flow:2", after: 1 }]), [text]);
});

test("a remedy opens the dialog of the run's own flow and agent, for an editor", () => {
  const [remedy, run] = [
    { action: "run", context: "Total&x=1" },
    { flowId: 3, agentId: 2 },
  ];
  assert.equal(remedyLink(remedy, "editor", run).to, "/flows?run=3&action=run&context=Total%26x%3D1&agent=2");
  assert.equal(remedyLink({ action: "repair", subject: ["flow", 4] }, "admin", run).to, "/flows?run=4&action=repair");
  assert.equal(remedyLink(remedy, "viewer", run), undefined);
  assert.equal(remedyLink(remedy, "editor"), undefined);
  assert.equal(remedyLink({ action: "approve", subject: ["flow", 4] }, "editor"), undefined);
});
