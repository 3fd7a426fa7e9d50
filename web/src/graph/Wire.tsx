import { IconX } from "@tabler/icons-react";
import { BaseEdge, type Edge, EdgeLabelRenderer, type EdgeProps, getBezierPath, useReactFlow } from "@xyflow/react";
import { memo } from "react";

import { t } from "../i18n";
import classes from "./graph.module.css";

export type WireEdge = Edge<{ from: string; to: string; role?: string; orders: boolean }, "wire">;

export const Wire = memo(function Wire({ id, data, selected, ...ends }: EdgeProps<WireEdge>) {
  const [path, x, y] = getBezierPath(ends);
  const at = { transform: `translate(-50%, -50%) translate(${x}px, ${y}px)` };
  return (
    <>
      <BaseEdge path={path} strokeDasharray={data?.orders ? "4 4" : undefined} />
      {(selected || data?.role) && (
        <EdgeLabelRenderer>
          <div className={`${classes.label} nopan`} style={at}>
            {data?.role}
            {selected && <Cut id={id} />}
          </div>
        </EdgeLabelRenderer>
      )}
    </>
  );
});

function Cut({ id }: { id: string }) {
  const { deleteElements } = useReactFlow();
  const label = t("Remove the connection");
  return (
    <button type="button" aria-label={label} title={label} onClick={() => deleteElements({ edges: [{ id }] })}>
      <IconX size={14} />
    </button>
  );
}
