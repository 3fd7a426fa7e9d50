import { IconAlertTriangle, IconCircleX, IconTable } from "@tabler/icons-react";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { memo, type ReactNode } from "react";

import { SINK } from "../api/bodies";
import { t } from "../i18n";
import classes from "./graph.module.css";
import { KindIcon } from "./KindIcon";
import { kindLook } from "./kinds";

export type Tone = "running" | "done" | "failed";

/** Plain values, so that a card is drawn again only when one of them changes. */
export type CardData = {
  name: string;
  kind: string;
  description?: string;
  table?: string;
  /** Whether it shows a handle for inputs. */
  fed: boolean;
  severity?: "error" | "warning";
  problems?: string;
  problemCount?: number;
  tone?: Tone;
  note?: ReactNode;
};

export type Card = Node<CardData, "card">;

export const NodeCard = memo(function NodeCard({ data, isConnectable }: NodeProps<Card>) {
  const Sign = data.severity === "error" ? IconCircleX : IconAlertTriangle;
  return (
    <div className={classes.card} data-tone={data.tone} data-severity={data.severity}>
      <Handle type="target" position={Position.Left} isConnectable={isConnectable} data-idle={!data.fed || undefined} />
      <div className={classes.head}>
        <KindIcon kind={data.kind} />
        <div>
          <b title={data.name}>{data.name}</b>
          <small>{kindLook(data.kind).label}</small>
        </div>
      </div>
      {data.description && (
        <p className={classes.description} title={data.description}>
          {data.description}
        </p>
      )}
      {data.kind === SINK && (
        <div className={classes.line} data-unbound={!data.table || undefined}>
          <IconTable size={14} />
          <span title={data.table}>{data.table ?? t("No table yet")}</span>
        </div>
      )}
      {data.note != null && <div className={`${classes.line} ${classes.note}`}>{data.note}</div>}
      {data.severity && (
        <span className={classes.problems} role="img" aria-label={data.problems} title={data.problems}>
          <Sign size={13} />
          {data.problemCount}
        </span>
      )}
      <Handle
        type="source"
        position={Position.Right}
        isConnectable={isConnectable}
        data-idle={data.kind === SINK || undefined}
      />
    </div>
  );
});
