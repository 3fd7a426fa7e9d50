import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "./load.js";

const { renamedInScript, renamedInSql } = await load("editor/canvas/renaming.ts");

test("SQL follows a renamed input, and its columns, texts and comments stay", () => {
  for (const sql of [
    "SELECT @.id, src, 'src', src AS src FROM @ -- FROM src",
    "SELECT s.id, src.field FROM a, @ s JOIN @ AS t USING (id)",
    "SELECT src.id FROM @ AS src",
    "WITH w AS (FROM @) SELECT extract(year FROM src), a IS DISTINCT FROM src FROM w ORDER BY a, src",
    "SELECT {src}, a.src FROM (a JOIN @ ON @.id = a.id), @ b WHERE id IN (SELECT id FROM @)",
    "PIVOT @ ON src USING sum(v)",
    "FROM s: @",
    "SELECT src FROM input",
  ])
    assert.equal(renamedInSql(sql.replaceAll("@", "src"), "src", "orders"), sql.replaceAll("@", "orders"));
  assert.equal(renamedInSql('FROM "SRC"', "src", 'my "$&" node'), 'FROM "my ""$&"" node"');
  assert.equal(renamedInSql("FROM src", "src", "order"), 'FROM "order"');
});

test("SQL in which either name means something else is left to its writer", () => {
  for (const sql of [
    "FROM src JOIN orders USING (id)",
    "WITH orders AS (SELECT 1) FROM src",
    "WITH src AS (FROM src) FROM src",
    "FROM src, other orders",
  ])
    assert.equal(renamedInSql(sql, "src", "orders"), undefined, sql);
});

test("a script follows a renamed input", () => {
  const { next, unsure } = renamedInScript(`df = inputs['src'].merge(inputs["src2"])`, "src", "d'água");
  assert.deepEqual([next, unsure], [`df = inputs['d\\'água'].merge(inputs["src2"])`, false]);
  assert.ok(renamedInScript('for name in ["src"]: inputs[name]', "src", "orders").unsure);
});
