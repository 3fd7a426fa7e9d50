import { Button, Group, MultiSelect, Paper, Select } from "@mantine/core";
import { IconChevronRight, IconChevronsLeft, IconHistory } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link, useSearchParams } from "react-router";

import { api, call } from "../api/client";
import { useChoices } from "../api/resources";
import { Batches } from "../batches/Batches";
import { t } from "../i18n";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { type Status, STATUSES } from "../ui/StatusBadge";
import { RunsTable } from "./RunsTable";
import { hasEnded } from "./words";

const PAGE = 50;
const STATUS_CHOICES = Object.entries(STATUSES).map(([value, { label }]) => ({ value, label }));

export default function RunsPage() {
  const [address, setAddress] = useSearchParams();
  const flows = useChoices("flow");
  const flowId = Number(address.get("flow")) || undefined;
  const before = Number(address.get("before")) || undefined;
  const status = address.getAll("status").filter((each): each is Status => Object.hasOwn(STATUSES, each));
  // One more than a page tells whether there is another.
  const query = { flowId, status, before, limit: PAGE + 1 };
  const runs = useQuery({
    queryKey: ["runs", "page", query],
    queryFn: () => call(api.GET("/runs", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.every(hasEnded) === false ? 1500 : 5000),
  });
  const set = (name: string, values: string[]) => {
    const next = new URLSearchParams(address);
    next.delete("before");
    next.delete(name);
    for (const value of values) next.append(name, value);
    setAddress(next);
    scrollTo(0, 0);
  };
  const last = runs.data?.[PAGE] && runs.data[PAGE - 1];
  return (
    <Page title={t("Runs")} about={t("Loads, sweeps, verifications and undos, the newest first.")}>
      <Batches />
      <Group gap="xs">
        <Select
          aria-label={t("Flow")}
          placeholder={t("All flows")}
          w={300}
          data={flows}
          limit={100}
          searchable
          clearable
          value={flowId ? String(flowId) : null}
          onChange={(id) => set("flow", id ? [id] : [])}
        />
        <MultiSelect
          aria-label={t("Status")}
          placeholder={status.length ? undefined : t("Any status")}
          miw={220}
          data={STATUS_CHOICES}
          clearable
          value={status}
          onChange={(chosen) => set("status", chosen)}
        />
      </Group>
      <Loaded query={runs}>
        {(found) => (
          <Paper style={{ overflow: "hidden" }}>
            {found.length ? <RunsTable runs={found.slice(0, PAGE)} /> : <NoRuns filtered={address.size > 0} />}
          </Paper>
        )}
      </Loaded>
      {(before || last) && (
        <Group justify="flex-end" gap="xs">
          <Button
            variant="default"
            leftSection={<IconChevronsLeft size={16} />}
            disabled={!before}
            onClick={() => set("before", [])}
          >
            {t("Newest runs")}
          </Button>
          <Button
            variant="default"
            rightSection={<IconChevronRight size={16} />}
            disabled={!last}
            onClick={() => set("before", [String(last?.jobId)])}
          >
            {t("Older runs")}
          </Button>
        </Group>
      )}
    </Page>
  );
}

function NoRuns({ filtered }: { filtered: boolean }) {
  return (
    <Empty
      icon={IconHistory}
      title={filtered ? t("No run fits these filters") : t("No flow has run yet")}
      action={
        <Button component={Link} to={filtered ? "/runs" : "/flows"} variant="default">
          {filtered ? t("Show all runs") : t("Flows")}
        </Button>
      }
    >
      {filtered ? t("Choose another flow or status.") : t("Open a flow and run it, or give it a schedule.")}
    </Empty>
  );
}
