/** Values that JSON lacks come tagged, as `{"$decimal": "1.50"}`. They go back as they came unless they are edited. */

type Tagged = { $decimal: string } | { $int: string } | { $float: string } | { $date: string } | { $datetime: string };
export type Scalar = string | number | boolean | null | Tagged;
export type ScalarType = "text" | "number" | "boolean" | "date";

const TAGS: Record<string, ScalarType> = {
  $decimal: "number",
  $int: "number",
  $float: "number",
  $date: "date",
  $datetime: "date",
};

function tagOf(value: unknown): [string, string] | undefined {
  const entries = value && typeof value === "object" ? Object.entries(value) : [];
  return entries.length === 1 && entries[0] && Object.hasOwn(TAGS, entries[0][0]) ? entries[0] : undefined;
}

export function isScalar(value: unknown): value is Scalar {
  return value === null || typeof value !== "object" || tagOf(value) !== undefined;
}

export function scalarText(value: unknown): string {
  return tagOf(value)?.[1] ?? (value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value));
}

export function scalarType(value: unknown): ScalarType {
  return (
    TAGS[tagOf(value)?.[0] ?? ""] ??
    (typeof value === "number" ? "number" : typeof value === "boolean" ? "boolean" : "text")
  );
}

/** With every digit kept. Undefined if the text is not of that type. */
export function parseScalar(text: string, type: ScalarType): Scalar | undefined {
  const plain = text.trim();
  switch (type) {
    case "text":
      return text;
    case "boolean":
      return plain === "true" ? true : plain === "false" ? false : undefined;
    case "number":
      if (/^-?\d+$/.test(plain)) return Number.isSafeInteger(Number(plain)) ? Number(plain) : { $int: plain };
      return /^-?\d+\.\d+$/.test(plain) ? { $decimal: plain } : undefined;
    case "date": {
      const [, day, time] =
        /^(\d{4}-\d\d-\d\d)([T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?(?:Z|[+-]\d\d:\d\d)?)?$/.exec(
          plain,
        ) ?? [];
      if (!day || new Date(day).toJSON()?.slice(0, 10) !== day) return undefined;
      return time ? { $datetime: plain } : { $date: day };
    }
  }
}
