import { kindLook } from "./kinds";
import classes from "./graph.module.css";

export function KindIcon({ kind, size = 32 }: { kind: string; size?: number }) {
  const { icon: Picture, color } = kindLook(kind);
  const paint = {
    background: `var(--mantine-color-${color}-light)`,
    color: `var(--mantine-color-${color}-light-color)`,
  };
  return (
    <span className={classes.icon} style={{ width: size, height: size, ...paint }} aria-hidden>
      <Picture size={size > 28 ? 20 : 16} stroke={1.6} />
    </span>
  );
}
