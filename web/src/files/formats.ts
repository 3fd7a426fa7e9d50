/** Tells the format of a file on the user's computer, and the node that reads it. */

export type Format = "csv" | "xlsx" | "parquet" | "json" | "xml" | "fixed" | "sped";

export interface Reader {
  kind: string;
  options: { Format?: Format };
}

const CSV_KIND = "ExtractStaticCSV";
const FILE_KIND = "ExtractFile";
export const FILE_KINDS = [CSV_KIND, FILE_KIND];

const ENDINGS: [Format | "zip", string[]][] = [
  ["csv", ["csv", "tsv", "txt"]],
  ["xlsx", ["xlsx", "xlsm", "xlsb", "xls", "ods"]],
  ["parquet", ["parquet", "pq"]],
  ["json", ["json", "jsonl", "ndjson"]],
  ["xml", ["xml"]],
  ["zip", ["zip"]],
];
const ZIP_TAIL = 1 << 20;
const ZIP_ENTRY = "PK\x01\x02";
/** What systems add to a zip, and a text, which may as well be a readme or SPED. */
const TELLS_NOTHING = /(^|\/)(__MACOSX\/|(\.|~\$)[^/]*$)|\.txt$/i;

/** By the ending, or the one before `.gz`. */
export function formatOf(name: string) {
  const ending = /\.(\w+?)(\.gz)?$/.exec(name.trim().toLowerCase())?.[1] ?? "";
  return ENDINGS.find(([, endings]) => endings.includes(ending))?.[0];
}

/** Whether a node that reads the one name could not read the other. */
export function formatsDiffer(one: string, other: string) {
  return Boolean(formatOf(one) && formatOf(other)) && formatOf(one) !== formatOf(other);
}

/** For a format that the file's name does not tell. */
export function readerOf(format: Format): Reader {
  return format === "csv" ? { kind: CSV_KIND, options: {} } : { kind: FILE_KIND, options: { Format: format } };
}

/** Nothing, if only the user can tell. */
export async function readerFor(file: File): Promise<Reader | undefined> {
  const named = formatOf(file.name);
  if (named === "csv" && /^\|0000\|/.test(await file.slice(0, 16).text())) return readerOf("sped");
  const inside = named === "zip" ? (await zippedNames(file)).filter((name) => !TELLS_NOTHING.test(name)) : [file.name];
  const [format, ...others] = new Set(inside.flatMap((name) => formatOf(name) ?? []));
  if (!format || format === "zip" || others.length) return undefined;
  return { kind: readerOf(format).kind, options: {} };
}

/** Those of a zip's last thousands of files. Its list of them is at its end. */
async function zippedNames(file: File) {
  const bytes = new Uint8Array(await file.slice(-ZIP_TAIL).arrayBuffer());
  const text = new TextDecoder("latin1").decode(bytes);
  return [...text.matchAll(new RegExp(ZIP_ENTRY, "g"))].map(({ index }) => {
    const length = (bytes[index + 28] ?? 0) + 256 * (bytes[index + 29] ?? 0);
    return text.slice(index + 46, index + 46 + length);
  });
}
