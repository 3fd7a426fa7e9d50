import { ActionIcon, type ActionIconProps, Tooltip } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";

type Props = ActionIconProps & { icon: Icon; label: string; onClick: () => void };

/** It keeps the focus when a press leaves it disabled. */
export function IconButton({ icon: Picture, label, disabled, onClick, ...rest }: Props) {
  const state = disabled ? { "aria-disabled": true, "data-disabled": true, bg: "none" } : { onClick };
  return (
    <Tooltip label={label} openDelay={400} disabled={disabled}>
      <ActionIcon variant="subtle" color="gray" aria-label={label} {...state} {...rest}>
        <Picture size={rest.size === "sm" ? 15 : 18} stroke={1.7} />
      </ActionIcon>
    </Tooltip>
  );
}
