import { SINK, tableIdOf } from "../../api/bodies";
import { useNodeColumns, useTableColumns } from "../node/columns";
import { useEditor } from "../store";

/** The columns that a table has and that reach its sink; by default, of the flow's first sink. */
export function useColumns(tableId?: number) {
  const sink = useEditor(({ body }) =>
    body.nodes.Processors.find((node) => node.kind === SINK && (!tableId || tableIdOf(node) === tableId)),
  );
  const stored = useTableColumns(tableId ?? (sink && tableIdOf(sink))).map(({ name }) => name);
  const { columns, ...learning } = useNodeColumns(sink?.internalId);
  return { columns: [...new Set([...stored, ...columns])], learning };
}
