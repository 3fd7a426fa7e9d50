/** What can be done to a table as a whole. Those that ask first tell whether they were carried out. */
import { api, call, long } from "../api/client";
import { queries } from "../api/queries";
import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { confirmed, removeAsking, sayDone, sayDoneBut } from "../ui/feedback";
import { byteSize, count, rowCount } from "../ui/format";

type Table = Resource<"table">;

export type FileType = "csv" | "csv-br" | "parquet" | "xlsx";

export const FILE_TYPES: [FileType, string][] = [
  ["xlsx", t("Excel workbook")],
  ["csv", t("CSV")],
  ["csv-br", t("CSV for Brazilian Excel")],
  ["parquet", t("Parquet")],
];

/** Which of a table's rows are read: those after a run, and those that another user sees. */
export interface View {
  asOf?: number;
  asUser?: string;
}

/** The console's address, with a first query of the table in that view. */
export function sqlPage(table: number, { asOf, asUser }: View) {
  return `/sql?${new URLSearchParams({ table: String(table), ...(asOf && { asOf: String(asOf) }), ...(asUser && { asUser }) })}`;
}

function refresh() {
  return queries.invalidateQueries({ queryKey: ["table"] });
}

export async function truncate({ id, body }: Table) {
  const consequence = t(
    "Every row is removed, whichever flow wrote it. The next incremental load reads its whole source again.",
  );
  if (!(await confirmed(t("Empty {{name}}?", { name: body.nome }), consequence, t("Empty the table")))) return false;
  const { deleted } = await call(
    api.POST("/tables/{table_id}/truncate", { params: { path: { table_id: id } }, ...long() }),
  );
  await refresh();
  sayDone(t("The table was emptied of {{rows}}.", { rows: rowCount(deleted) }));
  return true;
}

export async function maintain({ id }: Table) {
  const done = await call(api.POST("/tables/{table_id}/maintain", { params: { path: { table_id: id } }, ...long() }));
  await refresh();
  const figures = {
    merged: count(done.filesMerged),
    deleted: count(done.filesDeleted),
    freed: byteSize(done.bytesFreed),
  };
  sayDone(
    done.filesMerged + done.filesDeleted
      ? t("Files merged: {{merged}}. Old files deleted: {{deleted}} ({{freed}}).", figures)
      : t("The table's files are in good order already."),
  );
}

export async function remove({ id, body }: Table) {
  // Not removeResource, whose refresh would take the table from under its page.
  const send = (force: boolean) =>
    call(
      api.DELETE("/resources/{kind}/{id}", { params: { path: { kind: "table", id }, query: { force } }, ...long() }),
    );
  const consequence = t("It leaves the tenant for good. Its files are deleted once its retention has passed.");
  if (!(await removeAsking(body.nome, consequence, send))) return false;
  sayDone(t("{{name}} was removed.", { name: body.nome }));
  return true;
}

/** By the header that lists the columns which a workbook could not hold as they are. */
const ALTERED: Record<string, (names: string) => string> = {
  "X-Comporta-Text-Columns": (names) =>
    t("Columns written as text, since a cell cannot hold some of their values: {{names}}.", { names }),
  "X-Comporta-Rounded-Columns": (names) =>
    t("Columns rounded to the 15 digits that Excel keeps: {{names}}.", { names }),
  "X-Comporta-Emptied-Columns": (names) =>
    t("Columns in which NaN and infinity became empty cells: {{names}}.", { names }),
};

/** Fetched whole before it is offered, so that a failure is shown here and never saved as the file. */
export async function download(id: number, type: FileType, view: View, signal: AbortSignal) {
  const reply = api.GET("/tables/{table_id}/export", {
    params: { path: { table_id: id }, query: { type, ...view } },
    parseAs: "blob",
    signal,
  });
  const file = await call(reply);
  const { headers } = (await reply).response;
  const [, encoded, plain] =
    /filename\*=utf-8''(.+)|filename="(.+)"/.exec(headers.get("Content-Disposition") ?? "") ?? [];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = encoded ? decodeURIComponent(encoded) : (plain ?? "");
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  const rows = Number(headers.get("X-Comporta-Rows"));
  const guarded = Number(headers.get("X-Comporta-Guarded"));
  const note = t("Cells given an apostrophe, so that no spreadsheet takes them for formulas: {{cells}}.", {
    cells: count(guarded),
  });
  const done = `${link.download}: ${rowCount(rows)}. ${guarded ? note : ""}`;
  const altered = Object.entries(ALTERED).flatMap(([header, say]) => {
    const names = headers.get(header);
    return names ? say(names.split(",").map(decodeURIComponent).join(", ")) : [];
  });
  if (altered.length) sayDoneBut(done, altered.join(" "));
  else sayDone(done);
}
