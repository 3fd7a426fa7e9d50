import { Button, Paper, Table } from "@mantine/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useRef, useState } from "react";

import { t } from "../i18n";
import { DataTable, type Heading, HeadingText } from "./DataTable";
import { count } from "./format";
import classes from "./LongList.module.css";
import { usePhone } from "./phone";

interface Props<T> {
  label: string;
  headings: Heading[];
  items: T[];
  /** An item's cells. */
  children: (item: T) => ReactNode;
}

const ROW_HEIGHT = 54;
const CARDS = 30;

export function LongList<T extends { id: number }>(props: Props<T>) {
  return <Paper className={classes.list}>{usePhone() ? <Cards {...props} /> : <Rows {...props} />}</Paper>;
}

/** They scroll with the page, and come a batch at a time. */
function Cards<T extends { id: number }>({ label, headings, items, children }: Props<T>) {
  const [most, setMost] = useState(CARDS);
  return (
    <>
      <DataTable aria-label={label} headings={headings} highlightOnHover={false}>
        {items.slice(0, most).map((item) => (
          <Table.Tr key={item.id}>{children(item)}</Table.Tr>
        ))}
      </DataTable>
      {items.length > most && (
        <Button variant="subtle" fullWidth onClick={() => setMost(most + CARDS)}>
          {t("Show more ({{left}})", { left: count(items.length - most) })}
        </Button>
      )}
    </>
  );
}

/** Only the rows in view are drawn, and a few beyond them, so that Tab always finds the next. */
function Rows<T extends { id: number }>({ label, headings, items, children }: Props<T>) {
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
  );
}
