import assert from "node:assert/strict";
import { Buffer, File } from "node:buffer";
import { test } from "node:test";

import { load } from "./load.js";

const { formatsDiffer, readerFor } = await load("files/formats.ts");
const { fileAt, named, namesAnUpload, pathOf } = await load("files/names.ts");
const { byteSize } = await load("ui/format.ts");
const { newNode } = await load("editor/canvas/wiring.ts");

const CSV = { kind: "ExtractStaticCSV", options: {} };
const FILE = { kind: "ExtractFile", options: {} };

/** Only its list of files, after some packed bytes. */
function zip(...names) {
  const entries = names.flatMap((name) => {
    const head = Buffer.alloc(46);
    head.write("PK\x01\x02");
    head.writeUInt16LE(Buffer.byteLength(name), 28);
    return [head, name, "extra"];
  });
  return new File([Buffer.alloc(2 << 20, 0x9d), ...entries], "dados.ZIP");
}

test("a file's ending tells its node, also inside a gzip", async () => {
  for (const [names, reader] of [
    [["a.csv", "A.TSV", "notas.xml.txt", "v1.2.csv.gz"], CSV],
    [["a.XLSX", "a.xls", "a.ods", "a.parquet", "a.ndjson.GZ", "a.csv.xml"], FILE],
    [["a.pdf", "csv", "a.gz", "retorno.ret", "a.tar.gz"], undefined],
  ])
    for (const name of names) assert.deepEqual(await readerFor(new File(["a;b"], name)), reader, name);
});

test("a text that starts as SPED does is not taken for CSV", async () => {
  for (const start of ["|0000|017|", "\ufeff|0000|LECD|"])
    assert.deepEqual(await readerFor(new File([start], "efd.txt")), { ...FILE, options: { Format: "sped" } });
});

test("a zip gets the node of what it holds, if that is of one format", async () => {
  const notes = ["março/", "março/1.xml", `${"ç".repeat(150)}.XML`, "LEIAME.txt", "danfe.pdf", "__MACOSX/._a.csv"];
  assert.deepEqual(await readerFor(zip(...notes)), FILE);
  assert.deepEqual(await readerFor(zip("a.csv", "b.csv.gz", "~$a.xlsx")), CSV);
  for (const names of [["a.csv", "b.xml"], ["a.json", "b.xml"], ["efd.txt"], ["a.zip"], []])
    assert.equal(await readerFor(zip(...names)), undefined, names.join());
});

test("a file replaces one of any name, but not of another format", () => {
  assert.equal(formatsDiffer("metas.xlsx", "fevereiro.csv"), true);
  assert.equal(formatsDiffer("notas.zip", "nota.xml"), true);
  for (const other of ["FEV.TXT", "fev.csv.gz", "export.dat"]) assert.equal(formatsDiffer("jan.csv", other), false);
});

test("a path names its own file, whatever is in the name", () => {
  const paths = {
    "Metas 100% #1.xlsx": "upload://Metas 100% #1.xlsx",
    "vendas [1].csv": "upload://vendas [1].csv",
    "{StartDate} [1].csv": "upload://[{]StartDate} [[]1].csv",
    "a*?.csv": "upload://a[*][?].csv",
  };
  const files = Object.keys(paths).map((name) => ({ name }));
  for (const [name, path] of Object.entries(paths)) {
    assert.equal(pathOf(name), path);
    assert.equal(fileAt(files, path.toUpperCase()).name, name);
  }
  assert.equal(fileAt(files, "upload://*.csv"), undefined);
  assert.deepEqual(["upload://a.csv", "upload://*.csv", "upload://{MES}.csv", "a.csv"].filter(namesAnUpload), [
    "upload://a.csv",
  ]);
});

test("a name is taken whatever its case, and however its accents are written", () => {
  const files = [{ name: "Março.csv" }];
  assert.equal(named(files, "MARÇO.CSV".normalize("NFD")), files[0]);
  assert.equal(named(files, "Marco.csv"), undefined);
});

test("a file's node is named after it, in a way that SQL takes", () => {
  const nameOf = (title) =>
    newNode([{ internalId: "metas_1" }], { name: CSV.kind }, [], { x: 0, y: 0 }, title).internalId;
  assert.deepEqual(["Metas.csv.gz", "Relatório de comissões por vendedor.csv", "2026-01.csv", "売上.csv"].map(nameOf), [
    "metas_2",
    "relatorio_de_1",
    "csv_1",
    "csv_1",
  ]);
});

test("a size takes the next unit before it would show 1,000", () => {
  assert.deepEqual([0, 999, 1250, 999_960, 5e8, 2e9].map(byteSize), [
    "0 B",
    "999 B",
    "1.3 kB",
    "1 MB",
    "500 MB",
    "2 GB",
  ]);
});
