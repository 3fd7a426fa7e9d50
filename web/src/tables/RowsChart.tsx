import "@mantine/charts/styles.css";

import { AreaChart, ChartTooltip } from "@mantine/charts";

import type { Api } from "../api/client";
import { language, t } from "../i18n";
import { useTenant } from "../shell/session";
import { count, dateTime } from "../ui/format";

const SERIES = [{ name: "rows", label: t("Rows"), color: "cyan.7" }];
const HOUR = 3_600_000;
const DAY = 86_400_000;

export default function RowsChart({ commits }: { commits: Api["Commit"][] }) {
  const { timezone } = useTenant();
  const points = commits.flatMap(({ at, rows }) => (rows === null ? [] : { at: Date.parse(at), rows })).reverse();
  const first = points[0]?.at ?? 0;
  const last = points.at(-1)?.at ?? 0;
  const span = last - first;
  const clock = new Intl.DateTimeFormat(language, {
    timeZone: timezone,
    hourCycle: "h23",
    ...(span > DAY / 2 && { month: "short", day: "numeric" }),
    ...(span < 7 * DAY && { hour: "2-digit", minute: "2-digit" }),
    ...(span < HOUR / 6 && { second: "2-digit" }),
  });
  const steps = [0, 1, 2, 3, 4].map((step) => Math.round(first + (span * step) / 4));
  // A table holds its rows until the next change, so the line goes in steps.
  return (
    <AreaChart
      h="100%"
      data={points}
      dataKey="at"
      series={SERIES}
      curveType="stepAfter"
      withDots={points.length <= 40}
      valueFormatter={count}
      areaChartProps={{ margin: { top: 10 } }}
      xAxisProps={{
        type: "number",
        domain: [first, last],
        ticks: [...new Map(steps.map((at) => [clock.format(at), at])).values()],
        padding: { left: 8, right: 8 },
        tickFormatter: (at: number) => clock.format(at),
      }}
      yAxisProps={{ allowDecimals: false, width: 20 + 7 * count(Math.max(...points.map(({ rows }) => rows))).length }}
      tooltipProps={{
        content: ({ label, payload }) =>
          label ? (
            <ChartTooltip
              label={dateTime(new Date(Number(label)).toISOString(), timezone)}
              payload={[...payload]}
              series={SERIES}
              valueFormatter={count}
            />
          ) : null,
      }}
    />
  );
}
