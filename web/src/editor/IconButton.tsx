import { ActionIcon, type ActionIconProps, Tooltip } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";

export function IconButton({
  icon: Picture,
  label,
  ...rest
}: ActionIconProps & { icon: Icon; label: string; onClick: () => void }) {
  return (
    <Tooltip label={label} openDelay={400}>
      <ActionIcon variant="subtle" color="gray" aria-label={label} bg={rest.disabled ? "none" : undefined} {...rest}>
        <Picture size={rest.size === "sm" ? 15 : 18} stroke={1.7} />
      </ActionIcon>
    </Tooltip>
  );
}
