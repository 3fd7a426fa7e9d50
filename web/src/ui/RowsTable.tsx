import { useVirtualizer } from "@tanstack/react-virtual";
import { useMemo, useRef } from "react";

import type { Api } from "../api/client";
import classes from "./RowsTable.module.css";

type Row = Record<string, unknown>;

interface Props extends Pick<Api["Rows"], "columns" | "types" | "rows"> {
  label: string;
  /** For rows that change: each as it was. */
  before?: Row[];
  height?: number | string;
}

const ROW_HEIGHT = 28;
const NUMERIC = /^(byte|short|integer|long|float|double|decimal)/;

function text(value: unknown) {
  return value == null ? "NULL" : String(value);
}

/** Values as they are stored, with every digit. Only the rows in view are drawn. */
export function RowsTable({ columns, types, rows, label, before, height = 420 }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: rows.length,
    getScrollElement: () => frame.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const shown = view.getVirtualItems();
  // So that columns do not jump as rows come into view.
  const widths = useMemo(
    () => columns.map((name) => Math.min(48, Math.max(...rows.slice(0, 500).map((row) => text(row[name]).length), 0))),
    [columns, rows],
  );
  const align = (place: number) => (NUMERIC.test(types[place] ?? "") ? "right" : "left");
  return (
    <div
      ref={frame}
      className={classes.frame}
      style={{ maxHeight: height }}
      tabIndex={0}
      role="region"
      aria-label={label}
    >
      <table aria-rowcount={rows.length + 1}>
        <thead>
          <tr>
            {columns.map((name, place) => (
              <th key={name} scope="col" style={{ textAlign: align(place), minWidth: `${widths[place]}ch` }}>
                {name}
                <small>{types[place]}</small>
              </th>
            ))}
            <td className={classes.rest} />
          </tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: shown[0]?.start ?? 0 }} />
          {shown.map(({ index }) => (
            <tr key={index} aria-rowindex={index + 2} style={{ height: ROW_HEIGHT }}>
              {columns.map((name, place) => (
                <Cell key={name} value={rows[index]?.[name]} was={before?.[index]?.[name]} align={align(place)} />
              ))}
              <td />
            </tr>
          ))}
          <tr aria-hidden style={{ height: view.getTotalSize() - (shown.at(-1)?.end ?? 0) }} />
        </tbody>
      </table>
    </div>
  );
}

function Cell({ value, was, align }: { value: unknown; was: unknown; align: "left" | "right" }) {
  const changed = was !== undefined && was !== value;
  const line = (each: unknown) => text(each).slice(0, 300).replaceAll("\n", "↵");
  return (
    <td
      style={{ textAlign: align }}
      title={text(value).length > 40 ? text(value) : undefined}
      data-null={value == null || undefined}
      data-changed={changed || undefined}
    >
      {changed && <del>{line(was)}</del>}
      {line(value)}
    </td>
  );
}
