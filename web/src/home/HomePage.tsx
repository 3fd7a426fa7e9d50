import { Grid, Paper, SimpleGrid, Stack } from "@mantine/core";
import { IconSitemap } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";

import { api, type Api, call } from "../api/client";
import { useResourceMap, useResources } from "../api/resources";
import { POLL } from "../flows/states";
import { t } from "../i18n";
import { RunsTable } from "../runs/RunsTable";
import { useMay, useTenant } from "../shell/session";
import { Page } from "../ui/Page";
import { Empty, Failure, Loading } from "../ui/states";
import { Attention } from "./Attention";
import { Card } from "./Card";
import { Checklist } from "./Checklist";
import { Coming, Freshness, MOST_UNDER_WAY, UnderWay } from "./glances";
import { useHealth } from "./health";

function usePolled<T>(name: string, queryFn: () => Promise<T>) {
  return useQuery({ queryKey: ["home", name], queryFn, refetchInterval: POLL, staleTime: 0 });
}

function runs(limit: number, status?: Api["RunRecord"]["status"][]) {
  return call(api.GET("/runs", { params: { query: { limit, status } } }));
}

export default function HomePage() {
  const all = {
    health: useHealth(),
    schedules: usePolled("schedules", () => call(api.GET("/schedules"))),
    underWay: usePolled("under way", () => runs(MOST_UNDER_WAY, ["running", "queued"])),
    recent: usePolled("recent", () => runs(8)),
    flows: useResources("flow"),
    credentials: useResources("credential"),
  };
  const flows = useResourceMap("flow");
  const mayEdit = useMay("editor");
  const queries = Object.values(all);
  const error = queries.find((each) => each.error)?.error;
  const schedules = all.schedules.data ?? [];
  const tables = all.health.data?.tables ?? [];
  const steps = {
    scheduled: schedules.length > 0,
    loaded: tables.some((each) => each.loadedWhen),
  };

  function content() {
    // "Nothing has failed" may be said only when every answer is in.
    if (queries.some((each) => !each.data)) return !error && <Loading />;
    if (!flows.size && !tables.length) {
      if (mayEdit) return <Checklist {...steps} />;
      return (
        <Paper>
          <Empty icon={IconSitemap} title={t("No flows here yet")}>
            {t("Flows appear here once an editor publishes them.")}
          </Empty>
        </Paper>
      );
    }
    return (
      <>
        <Grid>
          <Grid.Col span={{ base: 12, md: 8 }} miw={0}>
            <Stack h="100%">
              <Attention problems={all.health.data?.problems ?? []} known={!all.health.error} />
              {mayEdit && <Checklist {...steps} />}
              <SimpleGrid cols={2} flex={1}>
                <UnderWay runs={all.underWay.data?.toReversed() ?? []} />
                <Coming schedules={schedules} />
              </SimpleGrid>
            </Stack>
          </Grid.Col>
          <Grid.Col span={{ base: 12, md: 4 }} display="grid" miw={0}>
            <Freshness tables={tables} />
          </Grid.Col>
        </Grid>
        {Boolean(all.recent.data?.length) && (
          <Card title={t("Recent runs")} more={["/runs", t("See all")]}>
            <RunsTable runs={all.recent.data ?? []} />
          </Card>
        )}
      </>
    );
  }
  return (
    <Page title={t("Home")} about={useTenant().nome}>
      <Failure error={error} retry={() => queries.map((each) => each.refetch())} />
      {content()}
    </Page>
  );
}
