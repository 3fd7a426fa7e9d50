import assert from "node:assert/strict";
import { test } from "node:test";

import { produce } from "immer";

import { load } from "./load.js";

const { mergedFlow } = await load("editor/saving/merging.ts");

const node = (internalId, ...inputs) => ({ internalId, kind: "SQLProcessor", inputs, options: {}, x: 0, y: 0 });
const BASE = {
  nome: "sales",
  load_type: "Total",
  nodes: { Processors: [node("a"), node("b", "a"), node("c")], Connections: [{ from: "a", to: "b" }] },
};
const find = (flow, id) => flow.nodes.Processors.find((each) => each.internalId === id);
const ids = (flow) => flow.nodes.Processors.map((each) => each.internalId).join("");

const set = (keys) => (flow) => void Object.assign(flow, keys);
const change = (id, keys) => (flow) => void Object.assign(find(flow, id), keys);
const add = (added) => (flow) => void flow.nodes.Processors.push(added);
const keep = (order) => (flow) => void (flow.nodes.Processors = [...order].map((id) => find(flow, id)));

/** Checks the result of two edits with each as one's own in turn. */
function merging(name, edits, clashes, check = () => {}) {
  test(name, () => {
    for (const [mine, theirs] of [edits, edits.toReversed()]) {
      const merged = mergedFlow(BASE, produce(BASE, mine), produce(BASE, theirs));
      assert.deepEqual(merged.clashes, clashes);
      check(merged.body);
    }
  });
}

merging("no edit changes nothing", [set({}), set({})], [], (body) => assert.deepEqual(body, BASE));
merging("edits of two keys are both kept", [set({ nome: "new" }), set({ tags: ["x"] })], [], (body) =>
  assert.deepEqual(body, { ...BASE, nome: "new", tags: ["x"] }),
);
merging("a removed key stays removed", [(flow) => void delete flow.load_type, set({ nome: "new" })], [], (body) =>
  assert.equal("load_type" in body, false),
);
merging("the same edit twice is no clash", [set({ nome: "new" }), set({ nome: "new" })], []);
merging("two values of one key clash", [set({ nome: "one" }), set({ nome: "other" })], ["nome"]);

const EDITED = { options: { SQL: "SELECT 1" } };
merging("a node is both moved and changed", [change("b", { x: 9 }), change("b", EDITED)], [], (body) =>
  assert.deepEqual(find(body, "b"), { ...node("b", "a"), ...EDITED, x: 9 }),
);
merging("two changes of one node clash", [change("b", EDITED), change("b", { options: { SQL: "2" } })], ["b"]);
merging("a removed node clashes with its change", [keep("ab"), change("c", EDITED)], ["c"]);
merging("a removed node clashes with a new reader of it", [keep("ab"), add(node("d", "c"))], ["c"]);
merging("new nodes come with their connections", [add(node("d", "b")), add(node("e", "c"))], [], (body) =>
  assert.deepEqual(body.nodes.Connections.map(({ from, to }) => from + to).sort(), ["ab", "bd", "ce"]),
);
merging("a new order is kept beside a new node", [keep("cab"), add(node("d"))], [], (body) =>
  assert.equal(ids(body), "cabd"),
);
merging("two new orders clash", [keep("cab"), keep("acb")], ["Processors"]);
