import { Badge, Loader } from "@mantine/core";
import { IconAlertTriangle, IconBan, IconCheck, IconClock, IconX } from "@tabler/icons-react";

import type { Api } from "../api/client";
import { t } from "../i18n";

export type Status = Api["RunRecord"]["status"];

export const STATUSES = {
  queued: { label: t("Queued"), color: "gray", icon: <IconClock size={12} /> },
  running: { label: t("Running"), color: "blue", icon: <Loader size={10} color="blue" /> },
  succeeded: { label: t("Succeeded"), color: "green", icon: <IconCheck size={12} /> },
  warning: { label: t("Warning"), color: "yellow", icon: <IconAlertTriangle size={12} /> },
  failed: { label: t("Failed"), color: "red", icon: <IconX size={12} /> },
  cancelled: { label: t("Cancelled"), color: "gray", icon: <IconBan size={12} /> },
} satisfies Record<Status, object>;

export function StatusBadge({ status }: { status: Status }) {
  const { label, color, icon } = STATUSES[status];
  return (
    <Badge color={color} leftSection={icon}>
      {label}
    </Badge>
  );
}
