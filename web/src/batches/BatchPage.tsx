import { Button, Group, Paper, Progress, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useParams } from "react-router";

import { api, type Api, call } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { goesOn, Steps, StopButton } from "../schedules/Steps";
import { useMay } from "../shell/session";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { StatusBadge } from "../ui/StatusBadge";
import { When } from "../ui/When";
import { progressOf } from "./Batches";
import { hasLoaded } from "./calls";
import { RunMany } from "./RunMany";

const FIRST_SHOWN = 100;
/** What needs a look comes first. */
const ORDER = ["failed", "warning", "skipped", "cancelled", "running", "queued", "pending", "succeeded"];

export default function BatchPage() {
  const id = Number(useParams().id);
  const batch = useQuery({
    queryKey: ["schedules", "firing", id],
    queryFn: () => call(api.GET("/firings/{firing_id}", { params: { path: { firing_id: id } } })),
    refetchInterval: ({ state }) => (state.data && goesOn(state.data) ? 1000 : false),
  });
  const { data } = batch;
  return (
    <Page
      title={t("Flows run together")}
      back={{ to: "/runs", label: t("Runs") }}
      badge={data && <StatusBadge status={data.status} />}
      about={
        data && (
          <>
            {data.requestedBy && `${data.requestedBy} · `}
            <When at={data.firedWhen} />
          </>
        )
      }
    >
      <Loaded query={batch}>{(found) => <Batch key={id} batch={found} />}</Loaded>
    </Page>
  );
}

function Batch({ batch }: { batch: Api["Firing"] }) {
  const { steps } = batch;
  const flows = useResourceMap("flow");
  const mayEdit = useMay("editor");
  const [most, setMost] = useState(FIRST_SHOWN);
  const [again, setAgain] = useState(false);
  const left = steps.filter((step) => !hasLoaded(step)).flatMap(({ flowId }) => flows.get(flowId) ?? []);
  const share = (...statuses: string[]) =>
    (100 * steps.filter(({ status }) => statuses.includes(status)).length) / steps.length;
  const sorted = steps.toSorted((one, other) => ORDER.indexOf(one.status) - ORDER.indexOf(other.status));
  return (
    <>
      <Paper p="md">
        <Stack gap="sm">
          <Text fw={600} role="status">
            {progressOf(batch)}
          </Text>
          <Progress.Root aria-hidden>
            <Progress.Section color="green" value={share("succeeded")} />
            <Progress.Section color="yellow" value={share("warning")} />
            <Progress.Section color="red" value={share("failed")} />
          </Progress.Root>
          <Group gap="xs">
            {goesOn(batch) ? (
              <>
                <Text size="sm" c="dimmed" mr="auto">
                  {t("The server runs them, so you may close this page. Runs leads back to it.")}
                </Text>
                <StopButton firing={batch} />
              </>
            ) : (
              <>
                {mayEdit && left.length > 0 && (
                  <Button onClick={() => setAgain(true)}>{t("Run those that did not load")}</Button>
                )}
                <Button component={Link} to="/tables" variant="default">
                  {t("See the tables")}
                </Button>
                <Button component={Link} to="/connect" variant="default">
                  {t("Connect a tool")}
                </Button>
              </>
            )}
          </Group>
        </Stack>
      </Paper>
      <Paper p="md">
        <Stack gap="xs">
          <Steps steps={sorted.slice(0, most)} />
          {steps.length > most && (
            <Button variant="subtle" size="xs" onClick={() => setMost(steps.length)}>
              {t("Show all {{n}}", { n: steps.length })}
            </Button>
          )}
        </Stack>
      </Paper>
      {again && <RunMany flows={left} before={steps} onClose={() => setAgain(false)} />}
    </>
  );
}
