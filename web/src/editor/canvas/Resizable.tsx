import { useLocalStorage, useViewportSize } from "@mantine/hooks";
import type { ReactNode } from "react";

import { t } from "../../i18n";
import classes from "../editor.module.css";

interface Props {
  /** The side that can be dragged. */
  edge: "left" | "top";
  label: string;
  size: number;
  least: number;
  collapsed?: boolean;
  children: ReactNode;
}

const KEYS: Record<string, number> = { ArrowLeft: 24, ArrowUp: 24, ArrowRight: -24, ArrowDown: -24 };

export function Resizable({ edge, label, size: usual, least, collapsed, children }: Props) {
  const [wish, setWish] = useLocalStorage({
    key: `editor-${edge}`,
    defaultValue: usual,
    getInitialValueInEffect: false,
  });
  useViewportSize();
  const most = Math.round(0.6 * (edge === "left" ? innerWidth : innerHeight));
  const size = Math.max(least, Math.min(most, wish));
  return (
    <section
      className={classes.pane}
      data-edge={edge}
      aria-label={label}
      style={collapsed ? undefined : { flexBasis: size }}
    >
      {!collapsed && (
        <div
          role="separator"
          tabIndex={0}
          aria-label={t("Resize the panel")}
          aria-orientation={edge === "left" ? "vertical" : "horizontal"}
          aria-valuenow={size}
          aria-valuemin={least}
          aria-valuemax={most}
          onKeyDown={({ key }) => setWish(size + (KEYS[key] ?? 0))}
          onPointerDown={(event) => {
            event.preventDefault();
            event.currentTarget.setPointerCapture(event.pointerId);
          }}
          onPointerMove={({ currentTarget, pointerId, clientX, clientY }) => {
            if (currentTarget.hasPointerCapture(pointerId))
              setWish(Math.round(edge === "left" ? innerWidth - clientX : innerHeight - clientY));
          }}
        />
      )}
      {children}
    </section>
  );
}
