import { Badge } from "@mantine/core";

import type { Api } from "../api/client";
import { useHealth } from "../home/health";
import { t } from "../i18n";

/** What the server's health says of a schedule, where its last firing would suggest otherwise. */
export function Mending({ state: { id, last, pollFailure } }: { state: Api["ScheduleState"] }) {
  const health = useHealth().data;
  if (!health || !last || Date.parse(health.at) <= Date.parse(last.finishedWhen ?? "")) return null;
  const status = health.schedules.find((each) => each.id === id)?.status;
  if (last.status === "failed") return status === "ok" && <Badge color="green">{t("Mended since")}</Badge>;
  return status === "failed" && !pollFailure && <Badge color="red">{t("An earlier failure is not mended")}</Badge>;
}
