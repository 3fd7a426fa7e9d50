/** The console's look at the tables as they were when a run ended. The run's id lives in the address. */
import { Alert, Anchor, Button, Group, Select, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api, type Api, call } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { useRun } from "../runs/calls";
import { Caveats, caveatWords } from "../runs/Caveats";
import { useTenant } from "../shell/session";
import { useFilters } from "../ui/filters";
import { dateTime } from "../ui/format";
import { When } from "../ui/When";

const NOW = "now";
const RECENT = { limit: 100, writingOnly: true, status: ["succeeded", "warning"] as Api["RunRecord"]["status"][] };

export function useAsOf() {
  const [filters, change] = useFilters();
  return [Number(filters.get("asOf")) || undefined, (asOf: string) => change({ asOf })] as const;
}

/** Offers the latest runs, and any whose number is typed. */
export function AsOfField() {
  const [asOf, setAsOf] = useAsOf();
  const [search, setSearch] = useState("");
  const { timezone } = useTenant();
  const flows = useResourceMap("flow");
  const recent = useQuery({
    queryKey: ["runs", "as of"],
    queryFn: () => call(api.GET("/runs", { params: { query: RECENT } })),
  });
  const typed = Number(/^\d{1,15}$/.exec(search.trim())?.[0]);
  const runs = new Map([typed, asOf].flatMap((id) => (id ? [[id, [] as (string | undefined)[]] as const] : [])));
  for (const run of recent.data ?? []) {
    const ended = dateTime(run.finishedWhen ?? run.startedWhen, timezone);
    runs.set(run.jobId, [...caveatWords(run), flows.get(run.flowId)?.body.nome, ended]);
  }
  const choices = [...runs]
    .sort(([one], [other]) => Number(other === typed) - Number(one === typed) || other - one)
    .map(([run, facts]) => ({
      value: String(run),
      label: [t("After run {{run}}", { run }), ...facts].filter(Boolean).join(" · "),
    }));
  return (
    <Select
      aria-label={t("As of")}
      size="xs"
      w={300}
      maw="100%"
      leftSection={<IconHistory size={16} />}
      searchable
      onSearchChange={setSearch}
      onFocus={(event) => event.target.select()}
      onDropdownOpen={() => void recent.refetch()}
      nothingFoundMessage={t("Type a run's number.")}
      allowDeselect={false}
      data={[{ value: NOW, label: t("As it is now") }, ...choices]}
      value={String(asOf ?? NOW)}
      onChange={(value) => setAsOf(value && value !== NOW ? value : "")}
    />
  );
}

export function AsOfBanner() {
  const [asOf, setAsOf] = useAsOf();
  const run = useRun(asOf).data?.record;
  if (!asOf) return null;
  return (
    <Alert color="orange" icon={<IconHistory />} py="xs">
      <Group justify="space-between" gap="xs">
        <Text size="sm" component="div" flex="1 1 240px">
          <b>{t("These are not today's rows.")}</b> {t("Queries read every table as it was at the end of")}{" "}
          <Anchor component={Link} to={`/runs/${asOf}`} inherit>
            {t("run #{{id}}", { id: asOf })}
          </Anchor>
          {run?.finishedWhen && (
            <>
              {", "}
              <When at={run.finishedWhen} exact />
            </>
          )}
          . {run && <Caveats of={run} />}
        </Text>
        <Button size="compact-xs" variant="default" onClick={() => setAsOf("")}>
          {t("Back to today's rows")}
        </Button>
      </Group>
    </Alert>
  );
}
