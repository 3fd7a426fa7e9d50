import { Table, type TableProps, VisuallyHidden } from "@mantine/core";
import { type ReactNode, useId } from "react";

import { t } from "../i18n";
import classes from "./DataTable.module.css";
import { PHONE } from "./phone";

export interface Heading {
  text: string;
  width?: number | string;
  /** Aligned to the right, as numbers are. */
  end?: boolean;
  /** Only a screen reader tells it. */
  hidden?: boolean;
  /** Drawn in place of the text, as a box that selects every row. */
  control?: ReactNode;
  /** On a phone: beside the row's title, or below it with no label. */
  card?: "top" | "bare";
}

export const ACTIONS_HEADING: Heading = { text: t("Actions"), width: 60, hidden: true };

export function HeadingText({ text, hidden, control }: Heading) {
  return control ?? (hidden ? <VisuallyHidden>{text}</VisuallyHidden> : text);
}

/** On a phone each row is a card. Its title is the first column that shows a heading; the others stand under theirs. */
function cardRules(id: string, headings: Heading[]) {
  const title = headings.findIndex(({ hidden, control, card }) => !hidden && !control && !card);
  const rules = headings.map(({ text, width, hidden, control, card }, place) => {
    const cell = `[data-cards="${id}"] > tbody > tr > :nth-child(${place + 1})`;
    if (place === title) return `${cell} { order: -2; flex: 1 1 0; min-width: 3em !important }`;
    if (card === "bare") return width === "100%" ? `${cell} { flex-basis: 100% }` : "";
    if (hidden || control || card === "top") return `${cell} { order: -2 }`;
    return `${cell}::before { content: "${CSS.escape(text)}" }`;
  });
  return `@media ${PHONE} { ${rules.join(" ")} }`;
}

/** Its children are its rows. For thousands of them there is LongList. */
export function DataTable({ headings, children, className, ...props }: TableProps & { headings: Heading[] }) {
  const id = useId();
  return (
    <>
      <style>{cardRules(id, headings)}</style>
      <Table {...props} className={`${classes.table} ${className ?? ""}`} data-cards={id}>
        <Table.Thead>
          <Table.Tr>
            {headings.map((heading) => (
              <Table.Th
                key={heading.text}
                w={heading.width}
                ta={heading.end ? "right" : undefined}
                data-label={heading.control ? heading.text : undefined}
              >
                <HeadingText {...heading} />
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>{children}</Table.Tbody>
      </Table>
    </>
  );
}
