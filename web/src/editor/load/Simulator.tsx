import { Alert, Badge, Button, Group, Stack, Switch, Text } from "@mantine/core";
import { IconAlertTriangle, IconCheck } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import type { LoadType, WriteMode } from "../../api/bodies";
import { api, type Api, call } from "../../api/client";
import { EXTRACTIONS, MODES } from "../../flows/loads";
import { t } from "../../i18n";
import { Loaded } from "../../ui/states";
import { day, FAULTS, SampleTables } from "./SampleTables";

interface Asked {
  loadType: LoadType;
  mode: WriteMode;
  unique: boolean;
  sweep: boolean;
}

/** Its switches only try things out: they change neither the flow nor the table. */
export function Simulator({ refused, back, ...own }: Asked & { refused: boolean; back?: () => void }) {
  const [tried, setTried] = useState({ own: JSON.stringify(own), switches: {} as Partial<Asked> });
  const switches = tried.own === JSON.stringify(own) ? tried.switches : {};
  const query = { ...own, ...switches };
  const attempt = (change: Partial<Asked>) =>
    setTried({ own: JSON.stringify(own), switches: { ...switches, ...change } });
  const simulation = useQuery({
    queryKey: ["load-simulation", query],
    queryFn: async () => ({ asked: query, shown: await call(api.GET("/load-simulation", { params: { query } })) }),
    staleTime: Infinity,
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <Group gap="xs">
        <Badge size="lg">
          {EXTRACTIONS[own.loadType].label} + {MODES[own.mode].label}
        </Badge>
        {refused && <Badge color="red">{t("Refused")}</Badge>}
        {back && (
          <Button size="compact-xs" variant="subtle" ml="auto" onClick={back}>
            {t("Back to the flow's pair")}
          </Button>
        )}
      </Group>
      <Group gap="md">
        <Switch
          size="xs"
          label={t("Try with a unique key")}
          checked={query.unique}
          onChange={(event) => attempt({ unique: event.target.checked })}
        />
        {own.loadType === "Incremental" && query.unique && (
          <Switch
            size="xs"
            label={t("Try with deletion sync")}
            checked={query.sweep}
            onChange={(event) => attempt({ sweep: event.target.checked })}
          />
        )}
      </Group>
      <Loaded query={simulation}>
        {({ asked, shown }) => (
          <Stack gap="sm" opacity={simulation.isPlaceholderData ? 0.5 : 1}>
            <Conclusion asked={asked} after={shown.after} />
            {asked.loadType !== "Total" && (
              <Text size="xs" c="dimmed">
                {asked.loadType === "Temporal"
                  ? t("The window is {{first}} to {{last}}, by the column Issued.", {
                      first: day(shown.window.first),
                      last: day(shown.window.last),
                    })
                  : t("The cursor is {{day}}, the greatest Modified in the table.", { day: day(shown.cursor) })}
              </Text>
            )}
            <SampleTables shown={shown} loadType={asked.loadType} />
          </Stack>
        )}
      </Loaded>
    </>
  );
}

function remedy({ loadType, mode, unique, sweep }: Asked) {
  if (loadType === "Temporal" && (mode === "replace_window" || (mode === "upsert" && unique)))
    return t("The nightly Reconcile, or a wider window, puts these right.");
  if (loadType === "Incremental" && mode === "upsert" && unique)
    return sweep
      ? t("The nightly Reconcile brings rows that are behind the cursor.")
      : t("Deletion sync removes what is left over. The nightly Reconcile brings rows that are behind the cursor.");
  if (loadType === "Incremental" && mode === "append" && !unique)
    return t("This pair suits only rows that never change, as a log's.");
}

function Conclusion({ asked, after }: { asked: Asked; after: Api["Simulation"]["after"] }) {
  const faults = Object.entries(FAULTS).flatMap(([fault, label]) => {
    const ids = new Set(after?.filter((row) => row.fault === fault).map((row) => row.id));
    return ids.size ? `${label}: ID ${[...ids].join(", ")}.` : [];
  });
  const right = after && !faults.length;
  return (
    <Alert
      role="status"
      py="xs"
      color={right ? "green" : "yellow"}
      icon={right ? <IconCheck /> : <IconAlertTriangle />}
    >
      <Text size="sm" fw={600}>
        {right
          ? t("The table ends equal to the source.")
          : after
            ? t("The table ends different from the source.")
            : t("This pair cannot run: the extraction has no window to replace.")}
      </Text>
      {faults.length > 0 && (
        <Text size="sm">
          {faults.join(" ")} {remedy(asked)}
        </Text>
      )}
    </Alert>
  );
}
