import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "./load.js";

const { noteDeed, presses } = await load("ui/presses.ts");

function action(work = async () => {}) {
  const state = { time: 0, begun: 0 };
  const { press } = presses(() => state.time);
  return Object.assign(state, { press: (variables) => press(variables, () => work((state.begun += 1))) });
}

test("a press while the work is under way shares its outcome, whatever was typed between", async () => {
  const { press } = action(async (count) => count);
  const first = press({ force: true });
  noteDeed();
  assert.deepEqual(await Promise.all([first, press({ force: true })]), [1, 1]);
});

test("a second press does nothing even if the reply came first, and a later one does", async () => {
  const run = action();
  await run.press(() => {});
  run.time = 300;
  await run.press(() => {});
  assert.equal(run.begun, 1);
  run.time = 1000;
  await run.press(() => {});
  assert.equal(run.begun, 2);
});

test("a press counts at once after an edit, or for something else", async () => {
  const save = action();
  await save.press();
  noteDeed();
  await Promise.all([save.press(), save.press(1), save.press(2)]);
  assert.equal(save.begun, 4);
});

test("what failed can be tried again at once", async () => {
  const save = action(() => Promise.reject(new Error("refused")));
  await assert.rejects(save.press());
  await assert.rejects(save.press());
  assert.equal(save.begun, 2);
});
