import { Anchor, Group } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { Fact } from "../ui/controls";
import { count, duration } from "../ui/format";
import { unnamed } from "../ui/remedies";
import { When } from "../ui/When";
import type { Run } from "./calls";
import { hasEnded } from "./words";

export function RunFacts({ run }: { run: Run }) {
  const agent = useResourceMap("agent").get(run.agentId);
  const schedule = useResourceMap("schedule").get(run.scheduleId ?? 0);
  const link = (to: string, text: string) => (
    <Anchor component={Link} to={to} inherit>
      {text}
    </Anchor>
  );
  const read = !run.withheld && hasEnded(run) && (run.rowsIn > 0 || run.success) && run.action !== "undo";
  const compared = run.action !== "sweep" && run.missing != null;
  const facts: [string, ReactNode][] = [
    [t("Started"), <When at={run.startedWhen} exact />],
    [t("Duration"), duration(run.duration ?? Math.max(0, Date.now() - Date.parse(run.startedWhen)))],
    [
      t("Started by"),
      schedule
        ? link(`/schedules/${schedule.id}`, schedule.body.nome)
        : run.scheduleId
          ? unnamed(["schedule", run.scheduleId])
          : (run.requestedBy ?? t("Command line")),
    ],
    [t("Agent"), agent?.body.nome ?? unnamed(["agent", run.agentId])],
    [t("Variables"), run.variables.join(", ")],
    [t("Takes back"), run.undoes && link(`/runs/${run.undoes}`, `#${run.undoes}`)],
    [t("Taken back by"), run.undoneBy && link(`/runs/${run.undoneBy}`, `#${run.undoneBy}`)],
    [t("Rows in"), read && count(run.rowsIn)],
    [t("Rows out"), read && ["load", "sweep"].includes(run.action) && count(run.rowsOut)],
    [t("Discarded"), run.discarded > 0 && count(run.discarded)],
    [t("Left out as erased"), run.erased > 0 && count(run.erased)],
    [t("Keys that the table lacks"), run.action === "sweep" && run.missing != null && count(run.missing)],
    [t("Missing"), compared && count(run.missing ?? 0)],
    [t("Different"), compared && count(run.different ?? 0)],
    [t("Extra"), compared && count(run.extra ?? 0)],
    [t("Columns that the table lacked"), run.missingColumns.join(", ")],
  ];
  return (
    <Group component="dl" m={0} px="md" py="sm" gap="xs" style={{ columnGap: 40 }}>
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <Fact key={name} label={name}>
            {value}
          </Fact>
        ))}
    </Group>
  );
}
