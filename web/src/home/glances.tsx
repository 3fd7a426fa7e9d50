/** The home page's smaller cards. */
import { Badge, Text } from "@mantine/core";

import type { Api } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { count, rowCount } from "../ui/format";
import { unnamed } from "../ui/remedies";
import { StatusBadge } from "../ui/StatusBadge";
import { When } from "../ui/When";
import { Aside, Card, Line, Lines, Name } from "./Card";
import { staleness } from "./health";

export const MOST_UNDER_WAY = 100;

export function UnderWay({ runs }: { runs: Api["RunRecord"][] }) {
  const flows = useResourceMap("flow");
  const badge = runs.length > 0 && (
    <Badge color="blue">{count(runs.length) + (runs.length < MOST_UNDER_WAY ? "" : "+")}</Badge>
  );
  return (
    <Card title={t("Running now")} badge={badge}>
      <Lines items={runs} first={5} none={t("Nothing is running or queued.")}>
        {({ jobId, flowId, status, startedWhen }) => (
          <Line key={jobId}>
            <Name to={`/runs/${jobId}`}>{flows.get(flowId)?.body.nome ?? unnamed(["flow", flowId])}</Name>
            <StatusBadge status={status} />
            <Aside>
              <When at={startedWhen} />
            </Aside>
          </Line>
        )}
      </Lines>
    </Card>
  );
}

export function Coming({ schedules }: { schedules: Api["ScheduleState"][] }) {
  const coming = schedules
    .filter((each) => each.nextWhen && !each.overdue)
    .sort((one, other) => Date.parse(one.nextWhen ?? "") - Date.parse(other.nextWhen ?? ""));
  return (
    <Card title={t("Next firings")} more={["/schedules", t("See all")]}>
      <Lines items={coming} first={5} none={t("No time is set. Add a schedule, or resume one.")}>
        {({ id, nome, nextWhen, timezone }) => (
          <Line key={id}>
            <Name to={`/schedules/${id}`}>{nome}</Name>
            <Aside>
              <When at={nextWhen} zone={timezone} />
            </Aside>
          </Line>
        )}
      </Lines>
    </Card>
  );
}

export function Freshness({ tables }: { tables: Api["TableHealth"][] }) {
  return (
    <Card title={t("Tables, stalest first")} more={["/tables?order=stalest", t("See all")]}>
      <Lines items={tables.toSorted(staleness)} first={8} none={t("Tables appear here once a flow has one to load.")}>
        {({ tableId, nome, rows, loadedWhen, freshness }) => (
          <Line key={tableId}>
            <Name to={`/tables/${tableId}`}>{nome}</Name>
            {freshness === "stale" || freshness === "behind" ? (
              <Badge color="yellow" flex="none" ml="auto">
                {freshness === "stale" ? t("Stale") : t("Behind")}
              </Badge>
            ) : (
              <Text size="xs" c="dimmed" flex="none" ml="auto">
                {rows !== null && rowCount(rows)}
              </Text>
            )}
            <Text size="xs" flex="none" miw={92} ta="right">
              {loadedWhen || rows ? <When at={loadedWhen} /> : t("Never loaded")}
            </Text>
          </Line>
        )}
      </Lines>
    </Card>
  );
}
