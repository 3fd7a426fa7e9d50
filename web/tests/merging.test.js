import assert from "node:assert/strict";
import { test } from "node:test";

import { produce } from "immer";

import { load } from "./load.js";

const { carriedOver, merged } = await load("saving/rules.ts");
const { afterSave, editorStore } = await load("editor/store.ts");
const { isStoredAs, withoutSecrets } = await load("saving/secrets.ts");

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

const about = ({ path, keys, isOrder }) => [path.at(-1), keys?.join("+"), isOrder && "order"].filter(Boolean).join(" ");

/** Checks the result of two edits with each as one's own in turn. */
const mergingOf =
  (kind, base) =>
  (name, edits, clashes, check = () => {}) =>
    test(`${kind}: ${name}`, () => {
      for (const [mine, theirs] of [edits, edits.toReversed()]) {
        const found = merged(kind, [base, produce(base, mine), produce(base, theirs)]);
        assert.deepEqual(found.clashes.map(about), clashes);
        check(found.body);
      }
    });
const merging = mergingOf("flow", BASE);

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
merging("two changes of one node clash", [change("b", EDITED), change("b", { options: { SQL: "2" } })], ["SQL"]);
merging("a removed node clashes with its change", [keep("ab"), change("c", EDITED)], ["c"]);
merging("a removed node clashes with a new reader of it", [keep("ab"), add(node("d", "c"))], ["Processors c+d"]);
merging("new nodes come with their connections", [add(node("d", "b")), add(node("e", "c"))], [], (body) =>
  assert.deepEqual(body.nodes.Connections.map(({ from, to }) => from + to).sort(), ["ab", "bd", "ce"]),
);
merging("a new order is kept beside a new node", [keep("cab"), add(node("d"))], [], (body) =>
  assert.equal(ids(body), "cabd"),
);
merging("two new orders clash", [keep("cab"), keep("acb")], ["Processors order"]);
merging(
  "two options of one node are both kept",
  [change("b", EDITED), change("b", { options: { Top: 1 } })],
  [],
  (body) => assert.deepEqual(find(body, "b").options, { SQL: "SELECT 1", Top: 1 }),
);
merging("two moves of a node are no question", [change("b", { x: 1 }), change("b", { x: 2 })], []);
merging("a node that was only moved may be removed", [keep("ab"), change("c", { x: 2 })], [], (body) =>
  assert.equal(ids(body), "ab"),
);
merging(
  "SQL is not put over other inputs unasked",
  [change("b", EDITED), change("b", { inputs: ["c"] })],
  ["b inputs+options"],
);
merging("two new nodes of one name are not blended", [add(node("d", "a")), add({ ...node("d"), ...EDITED })], ["d"]);
merging(
  "two connections that make a circle clash",
  [change("c", { inputs: ["b"] }), change("a", { inputs: ["c"] })],
  ["Processors a+c"],
);
merging(
  "a load type is not paired with the other's mode",
  [set({ load_type: "Temporal" }), set({ write_mode: "append" })],
  ["load_type+write_mode"],
);

function answered(kind, sides, answer) {
  const answers = {};
  for (;;) {
    const { body, clashes } = merged(kind, sides, answers);
    const open = clashes.filter(({ id }) => !answers[id]);
    if (!open.length) return body;
    for (const clash of open) answers[clash.id] = answer(clash);
  }
}

test("each clash takes its own answer, and all else is kept", () => {
  const mine = { ...BASE, nome: "mine", max_loss: "1%", load_type: "Temporal", tags: ["m"] };
  const theirs = { ...BASE, nome: "theirs", max_loss: "2%", write_mode: "append", tags: ["t"] };
  const answer = (clash) => (clash.combines ? "both" : about(clash) === "nome" ? "theirs" : "mine");
  assert.deepEqual(answered("flow", [BASE, mine, theirs], answer), {
    ...mine,
    nome: "theirs",
    write_mode: "append",
    tags: ["t", "m"],
  });
});

test("whatever is edited and answered, a graph has no loose input or circle, and no node that neither had", () => {
  let seed = 1;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const reaches = (flow, from, to, left = 9) =>
    from === to || !left || find(flow, from).inputs.some((each) => reaches(flow, each, to, left - 1));
  function edit(flow) {
    const [one, other] = [pick(ids(flow)), pick(ids(flow))];
    pick([
      () => ids(flow).length > 1 && keep(ids(flow).replace(one, ""))(flow),
      () => reaches(flow, other, one) || change(one, { inputs: [other] })(flow),
      () => change(one, { options: { SQL: pick("123") } })(flow),
      () => [pick("de")].forEach((id) => find(flow, id) || add(node(id, one))(flow)),
    ])();
    for (const each of flow.nodes.Processors) each.inputs = each.inputs.filter((id) => find(flow, id));
  }
  for (let round = 0; round < 1000; round++) {
    const edited = [0, 1].map(() => produce(BASE, (flow) => [0, 1, 2].forEach(() => edit(flow))));
    const body = answered("flow", [BASE, ...edited], () => pick(["mine", "theirs"]));
    for (const each of body.nodes.Processors) {
      for (const input of each.inputs) assert.ok(find(body, input) && !reaches(body, input, each.internalId));
      const content = (node) => JSON.stringify([node?.inputs, node?.options]);
      assert.ok(edited.some((flow) => content(find(flow, each.internalId)) === content(each)));
    }
  }
});

const [A, B, C, D] = [..."abcd"].map((name) => ({ sql: `${name} > 0` }));
const table = mergingOf("table", {
  nome: "t",
  checks: [A, B],
  columns: { ID: { label: "Id" } },
  access: [{ users: ["ana"] }],
});
const checks = (...list) => set({ checks: list });
const having =
  (...list) =>
  (body) =>
    assert.deepEqual(new Set(body.checks), new Set(list));

table("edits of two checks are both kept", [checks(C, B), checks(A, D)], [], having(C, D));
table("a check is added beside a removal", [checks(A, B, C), checks(B)], [], having(B, C));
table("the same new check comes once", [checks(A, B, C), checks(A, B, C, D)], [], having(A, B, C, D));
table("two edits of one check clash", [checks(C, B), checks(D, B)], ["#1"]);
table("an edit clashes with the removal of its check", [checks(A, C), checks(A)], ["#2"]);
table("a check that both may have edited is not kept twice", [checks(B, C), checks(D, B)], ["checks"]);
table(
  "columns are merged by name",
  [(body) => void delete body.columns, (body) => void (body.columns.V = { label: "V" })],
  [],
  (body) => assert.deepEqual(body.columns, { V: { label: "V" } }),
);
table(
  "a key is never made of two people's columns",
  [set({ key_columns: ["A"] }), set({ key_columns: ["B"] })],
  ["key_columns"],
);
table(
  "access rules are never blended",
  [set({ access: [] }), (body) => void body.access.push({ users: ["bia"] })],
  ["access"],
);

const DAILY = { type: "Day", start_when: "04:00" };
const schedule = mergingOf("schedule", {
  nome: "s",
  triggers: [DAILY],
  flows: [{ flow_etl_id: 1 }, { flow_etl_id: 2 }],
});
const at = (start_when) => set({ triggers: [{ ...DAILY, start_when }] });
const step = (place, entry) => (body) => void body.flows.splice(place, 0, entry);
schedule("two new times of a trigger do not both fire", [at("05:00"), at("06:00")], ["#1"]);
schedule(
  "a time is not read in the other's zone unasked",
  [at("05:00"), set({ timezone: "UTC" })],
  ["timezone+triggers"],
);
schedule("new steps keep their places", [step(0, { tag: "x" }), step(1, { flow_etl_id: 3 })], [], ({ flows }) =>
  assert.deepEqual(
    flows.map((each) => each.tag ?? each.flow_etl_id),
    ["x", 1, 3, 2],
  ),
);
schedule(
  "a flow that both added does not run twice",
  [step(2, { flow_etl_id: 3 }), step(2, { flow_etl_id: 3, context: "Total" })],
  ["flow:3"],
);

const ERP = { nome: "erp", key: "erp", type: "postgresql", config: { hostname: "a" } };
test("a typed secret does not go unasked to the other person's host", () => {
  const moved = { ...ERP, config: { hostname: "b" } };
  const clashes = (mine) => merged("credential", [ERP, { ...ERP, ...mine }, moved]).clashes.map(about);
  assert.deepEqual(clashes({ password: "x" }), ["config+password"]);
  assert.deepEqual(clashes({ config: { hostname: "a", private_key: "x" } }), ["config hostname+private_key"]);
  assert.deepEqual(clashes({ retries: 1, config: { hostname: "a", username: "u" } }), []);
});

const variables = mergingOf("variables", {
  items: [
    { key: "A", value: 1 },
    { key: "B", value: 2 },
  ],
});
const variable = (place, keys) => (body) => void Object.assign(body.items[place], keys);
variables("two variables are both changed", [variable(0, { value: 3 }), variable(1, { value: 4 })], [], ({ items }) =>
  assert.deepEqual(
    items.map((each) => each.value),
    [3, 4],
  ),
);
variables(
  "a value clashes with its being made secret",
  [variable(0, { value: 3 }), variable(0, { is_secret: true })],
  ["A value+is_secret"],
);

test("what is typed during a save does not undo what the save merged in", () => {
  const [sent, stored] = [{ nome: "a" }, { nome: "a", ativo: false }];
  assert.deepEqual(carriedOver("schedule", sent, { nome: "ab" }, stored), { nome: "ab", ativo: false });
});

test("nor does it undo a key that is tied to the one typed in", () => {
  const sent = { nome: "s", triggers: [DAILY] };
  const typed = produce(sent, at("05:00"));
  assert.deepEqual(carriedOver("schedule", sent, typed, { ...sent, timezone: "UTC" }), { ...typed, timezone: "UTC" });
});

function savedWhile(meanwhile) {
  const store = editorStore({ id: 1, version: 1, body: BASE }, false);
  store.getState().edit(set({ nome: "mine" }));
  const sent = store.getState().body;
  meanwhile(store);
  afterSave(store, sent, { id: 1, version: 3, body: { ...sent, tags: ["theirs"] } });
  return store.getState;
}

test("the editor keeps an edit that was made during a save, and no undo takes out the other person's", () => {
  const state = savedWhile((store) => store.getState().edit(set({ max_loss: "1%" })));
  state().undo();
  assert.deepEqual(state().body, { ...BASE, nome: "mine", max_loss: "1%", tags: ["theirs"] });
  assert.equal(state().saved.version, 3);
});

test("YAML that was typed during a save does not pass for an edit of what the save merged in", () => {
  const { typed, saved } = savedWhile((store) => store.setState({ typed: "nome: mine" }))();
  assert.deepEqual([typed, saved.version], ["nome: mine", 1]);
});

test("a save is known again by what is stored, though its secrets are not in that", () => {
  assert.ok(isStoredAs("credential", { ...ERP, password: "x" }, ERP));
  assert.ok(!isStoredAs("credential", { ...ERP, password: "{SENHA}" }, ERP));
  const notifying = (url) => ({ nome: "s", notify: [url] });
  assert.ok(isStoredAs("schedule", notifying("json://u:pw@a"), notifying("json://u:{SECRET_0123456789ab}@a")));
  assert.ok(!isStoredAs("schedule", notifying("json://u:pw@b"), notifying("json://u:{SECRET_0123456789ab}@a")));
  const items = [{ key: "A", is_secret: true, value: "x", agent_overrides: [{ tokenId: 1, value: "x" }] }];
  assert.doesNotMatch(JSON.stringify(withoutSecrets("variables", { items }, "*")), /"x"/);
});
