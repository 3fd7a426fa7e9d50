import { Paper } from "@mantine/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useRef } from "react";

import { type Heading, HeadingText } from "./DataTable";
import classes from "./LongList.module.css";

interface Props<T> {
  label: string;
  headings: Heading[];
  items: T[];
  /** An item's cells. */
  children: (item: T) => ReactNode;
}

const ROW_HEIGHT = 54;

/** Only the rows in view are drawn, and a few beyond them, so that Tab always finds the next. */
export function LongList<T extends { id: number }>({ label, headings, items, children }: Props<T>) {
  const frame = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: items.length,
    getScrollElement: () => frame.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 4,
    useFlushSync: false,
  });
  const shown = view.getVirtualItems();
  return (
    <Paper>
      <div ref={frame} className={classes.frame}>
        <table aria-label={label} aria-rowcount={items.length + 1}>
          <thead>
            <tr>
              {headings.map((heading) => (
                <th key={heading.text} scope="col" style={{ width: heading.width }} data-end={heading.end}>
                  <HeadingText {...heading} />
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            <tr aria-hidden style={{ height: shown[0]?.start ?? 0 }} />
            {shown.map(({ index }) => {
              const item = items[index];
              return (
                item && (
                  <tr key={item.id} aria-rowindex={index + 2} style={{ height: ROW_HEIGHT }}>
                    {children(item)}
                  </tr>
                )
              );
            })}
            <tr aria-hidden style={{ height: view.getTotalSize() - (shown.at(-1)?.end ?? 0) }} />
          </tbody>
        </table>
      </div>
    </Paper>
  );
}
