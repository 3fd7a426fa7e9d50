import { Alert, Group, Stack, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import type { ScheduleBody } from "../api/bodies";
import { api, call, failedAs } from "../api/client";
import { language, t } from "../i18n";
import { Card } from "../ui/controls";
import { Loaded } from "../ui/states";
import { FromNow } from "../ui/When";
import { caveats, stillToCome, untilStale } from "./standing";

// The server gives each time on the schedule's own clock, which is shown as it is.
const clock = new Intl.DateTimeFormat(language, {
  weekday: "short",
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
  timeZone: "UTC",
});

interface Props {
  saved?: ScheduleBody;
  edited: ScheduleBody;
  /** As it was at the last pause in typing. */
  settled: ScheduleBody;
}

export function ComingCard({ saved, edited, settled: { timezone, triggers } }: Props) {
  const body = { timezone, triggers: triggers ?? [] };
  const coming = useQuery({
    queryKey: ["schedules-coming", body],
    queryFn: () => call(api.POST("/schedules/next", { body: { body, count: 6 } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => untilStale(state.data?.times ?? [], Date.now()),
    staleTime: 0,
    gcTime: 0,
  });
  // While the server does not answer, times that have passed still go.
  const now = Math.max(coming.dataUpdatedAt, coming.errorUpdatedAt);
  const notes = caveats(saved, edited);
  return (
    <Card title={t("Next firings")} about={coming.data?.timezone}>
      {notes.length > 0 && (
        <Alert color="yellow" p="xs">
          {notes.join(" ")}
        </Alert>
      )}
      {failedAs(coming.error, "invalid") ? (
        <Text size="sm" c="dimmed">
          {t("Correct the marked fields to see the times.")}
        </Text>
      ) : (
        <Loaded query={coming}>
          {({ times, pollSeconds, timezone: zone }) => (
            <Stack gap={6}>
              {stillToCome(times, now).map((time) => (
                <Group key={time} justify="space-between" gap="xs" fz="sm">
                  <time dateTime={time}>{clock.format(new Date(`${time.slice(0, 19)}Z`))}</time>
                  <Text size="xs" c="dimmed">
                    <FromNow at={time} zone={zone} />
                  </Text>
                </Group>
              ))}
              {pollSeconds.map((n, index) => (
                <Text key={index} size="sm">
                  {t("On a change, checked every {{n}} s", { n })}
                </Text>
              ))}
              {!times.length && !pollSeconds.length && (
                <Text size="sm" c="dimmed">
                  {t("None. Add a trigger, or run it by hand.")}
                </Text>
              )}
            </Stack>
          )}
        </Loaded>
      )}
    </Card>
  );
}
