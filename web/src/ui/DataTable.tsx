import { Table, type TableProps, VisuallyHidden } from "@mantine/core";

import { t } from "../i18n";

export interface Heading {
  text: string;
  width?: number | string;
  /** Aligned to the right, as numbers are. */
  end?: boolean;
  /** Only a screen reader tells it. */
  hidden?: boolean;
}

export const ACTIONS_HEADING: Heading = { text: t("Actions"), width: 60, hidden: true };

export function HeadingText({ text, hidden }: Heading) {
  return hidden ? <VisuallyHidden>{text}</VisuallyHidden> : text;
}

/** Its children are its rows. For thousands of them there is LongList. */
export function DataTable({ headings, children, ...props }: TableProps & { headings: Heading[] }) {
  return (
    <Table {...props}>
      <Table.Thead>
        <Table.Tr>
          {headings.map((heading) => (
            <Table.Th key={heading.text} w={heading.width} ta={heading.end ? "right" : undefined}>
              <HeadingText {...heading} />
            </Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>{children}</Table.Tbody>
    </Table>
  );
}
