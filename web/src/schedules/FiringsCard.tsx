import { Accordion, Badge, Button, Group, Stack, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { t } from "../i18n";
import { Card } from "../ui/controls";
import { duration } from "../ui/format";
import { Loaded } from "../ui/states";
import { StatusBadge } from "../ui/StatusBadge";
import { When } from "../ui/When";
import { goesOn, Said, Steps, StopButton } from "./Steps";

const KEPT = 500;
const CAUSES = {
  trigger: t("By a trigger"),
  "catch-up": t("Catching up on missed times"),
  cdc: t("By a change in the source"),
  manual: t("By hand"),
};

export function FiringsCard({ id }: { id: number }) {
  const [limit, setLimit] = useState(10);
  const [open, setOpen] = useState<string | null>();
  const firings = useQuery({
    queryKey: ["schedules", id, "firings", limit],
    queryFn: () =>
      call(api.GET("/schedules/{schedule_id}/firings", { params: { path: { schedule_id: id }, query: { limit } } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.some(goesOn) ? 1000 : 10_000),
  });
  return (
    <Card title={t("Past firings")}>
      <Loaded query={firings}>
        {(all) => (
          <>
            {!all.length && (
              <Text size="sm" c="dimmed">
                {t("It has not fired yet. Each firing will appear here, with its runs.")}
              </Text>
            )}
            {all.length > 0 && (
              <Accordion
                mx="-md"
                mb={all.length === limit ? 0 : "-sm"}
                styles={{ item: { borderBottom: 0, borderTop: "1px solid var(--line)" } }}
                value={open === undefined ? String(all[0]?.id) : open}
                onChange={setOpen}
              >
                {all.map((firing) => (
                  <Accordion.Item key={firing.id} value={String(firing.id)}>
                    <Accordion.Control>
                      <Group gap={6} fz="sm">
                        <StatusBadge status={firing.status} />
                        {firing.late && <Badge color="orange">{t("Fired late")}</Badge>}
                        <When at={firing.firedWhen} />
                      </Group>
                    </Accordion.Control>
                    <Accordion.Panel>
                      <Details firing={firing} />
                    </Accordion.Panel>
                  </Accordion.Item>
                ))}
              </Accordion>
            )}
            {all.length === limit && limit < KEPT && (
              <Button variant="subtle" size="xs" onClick={() => setLimit(Math.min(KEPT, limit + 30))}>
                {t("Show older")}
              </Button>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Details({ firing }: { firing: Api["Firing"] }) {
  const { startedWhen: start, finishedWhen: end, coalesced: n, steps = [] } = firing;
  const facts = [
    CAUSES[firing.cause],
    firing.requestedBy,
    start && end && duration(Date.parse(end) - Date.parse(start)),
    n && t("{{n}} more joined it", { n }),
  ];
  return (
    <Stack gap="xs">
      <Text size="xs" c="dimmed">
        {facts.filter(Boolean).join(" · ")}
      </Text>
      {firing.message && !steps.some((step) => step.message) && <Said of={firing} />}
      <Steps steps={steps} />
      <StopButton firing={firing} />
    </Stack>
  );
}
