import { Alert, Group, Stack, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import type { ScheduleBody } from "../api/bodies";
import { api, call, failedAs } from "../api/client";
import { language, t } from "../i18n";
import { Card } from "../ui/controls";
import { fromNow } from "../ui/format";
import { Loaded } from "../ui/states";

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

export function ComingCard({ body: { timezone, triggers, ativo, flows } }: { body: ScheduleBody }) {
  const body = { timezone, triggers: triggers ?? [] };
  const coming = useQuery({
    queryKey: ["schedules-coming", body],
    queryFn: () => call(api.POST("/schedules/next", { body: { body, count: 6 } })),
    placeholderData: keepPreviousData,
    staleTime: 60_000,
  });
  const idle = ativo === false ? t("It is paused, so it will not fire.") : t("Add a flow, or it will not fire.");
  return (
    <Card title={t("Next firings")} about={coming.data?.timezone}>
      {(ativo === false || !flows?.length) && (
        <Alert color="yellow" p="xs">
          {idle}
        </Alert>
      )}
      {failedAs(coming.error, "invalid") ? (
        <Text size="sm" c="dimmed">
          {t("Correct the marked fields to see the times.")}
        </Text>
      ) : (
        <Loaded query={coming}>
          {({ times, pollSeconds }) => (
            <Stack gap={6}>
              {times.map((time) => (
                <Group key={time} justify="space-between" gap="xs" fz="sm">
                  <time dateTime={time}>{clock.format(new Date(`${time.slice(0, 19)}Z`))}</time>
                  <Text size="xs" c="dimmed">
                    {fromNow(time)}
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
