import { Box, Button, Group, Text, ThemeIcon } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { IconCheck } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Link } from "react-router";

import { api, call, tenantId } from "../api/client";
import { useResources } from "../api/resources";
import { RunMany } from "../batches/RunMany";
import { useDatabases } from "../credentials/usage";
import { t } from "../i18n";
import { useMe } from "../shell/session";
import { Card, Line } from "./Card";

interface Step {
  done: boolean;
  title: string;
  about: string;
  /** Each is a label, and where it leads or what it does. */
  actions: (false | undefined | [string, string | (() => void)])[];
}

function useFlag(name: string) {
  return useLocalStorage({
    key: `first-steps-${name}:${tenantId}`,
    getInitialValueInEffect: false,
    defaultValue: false,
  });
}

/** Shown until tables are loaded and scheduled; to one who saw it begin, until they have a token for a tool too. */
export function Checklist({ loaded, scheduled }: { loaded: boolean; scheduled: boolean }) {
  const flows = useResources("flow").data ?? [];
  const hasCredential = Boolean(useResources("credential").data?.length);
  const database = useDatabases().at(-1);
  const [hidden, setHidden] = useFlag("hidden");
  const [begun, setBegun] = useFlag("begun");
  const [running, setRunning] = useState(false);
  useEffect(() => {
    if (!loaded) setBegun(true);
  }, [loaded, setBegun]);
  const tokens = useQuery({ queryKey: ["home", "tokens"], queryFn: () => call(api.GET("/tokens")), enabled: begun });
  const me = useMe().id;
  const connected = Boolean(tokens.data?.some(({ userId }) => userId === me));
  const [first, second] = flows;
  if (first && (hidden || (loaded && scheduled && (!tokens.data || connected)))) return null;
  const steps: Step[] = [
    {
      done: hasCredential,
      title: t("Connect to a database"),
      about: t("A credential says where the source is and how to log in. Uploaded files and web APIs need none."),
      actions: [[t("Add a credential"), "/credentials/new"]],
    },
    {
      done: Boolean(first),
      title: t("Choose what to load"),
      about: t("Each table that you choose gets a flow and a schedule. Or draw a flow, to shape rows or read a file."),
      actions: [
        database && [t("Discover tables"), `/credentials/${database.id}?discover=1`],
        [t("New flow"), "/flows?new=1"],
      ],
    },
    {
      done: loaded,
      title: t("Load the tables"),
      about: t("A green run means that the table is right."),
      actions: [
        second ? [t("Run all flows"), () => setRunning(true)] : first && [t("Open the flow"), `/flows/${first.id}`],
      ],
    },
    {
      done: scheduled,
      title: t("Keep them fresh"),
      about: t("A schedule runs flows for you, and tells you when one fails."),
      actions: [first && [t("New schedule"), second ? "/schedules/new?flow=all" : `/schedules/new?flow=${first.id}`]],
    },
    {
      done: connected,
      title: t("Read them in your own tools"),
      about: t("Power BI, Metabase, Excel and others connect as to PostgreSQL."),
      actions: [loaded && [t("Get a connection string"), "/connect"]],
    },
  ];
  // A flow may need no credential.
  const next = steps.findIndex((step, place) => !step.done && (place > 0 || !first));
  const hide = first && (
    <Button variant="subtle" color="gray" size="compact-xs" ml="auto" onClick={() => setHidden(true)}>
      {t("Hide")}
    </Button>
  );
  return (
    <Card title={t("First steps")} badge={hide}>
      <Box component="ol" m={0} p={0}>
        {steps.map((step, place) => (
          <StepLine key={place} {...step} number={place + 1} isNext={place === next} />
        ))}
      </Box>
      {running && <RunMany flows={flows} onClose={() => setRunning(false)} />}
    </Card>
  );
}

function StepLine({ done, title, about, actions, number, isNext }: Step & { number: number; isNext: boolean }) {
  const offered = actions.filter((action) => Array.isArray(action));
  return (
    <Line>
      <ThemeIcon radius="xl" variant="light" color={done ? "green" : isNext ? undefined : "gray"} fw={600}>
        {done ? <IconCheck size={16} role="img" aria-label={t("Done")} /> : number}
      </ThemeIcon>
      <Group flex={1} py={4} gap="xs">
        <Box flex="1 1 220px">
          <Text size="sm" fw={600} c={done ? "dimmed" : undefined}>
            {title}
          </Text>
          {!done && (
            <Text size="sm" c="dimmed">
              {about}
            </Text>
          )}
        </Box>
        {!done &&
          offered.map(([label, to], place) => {
            const look = { size: "xs", variant: isNext && !place ? "filled" : "default", children: label };
            return typeof to === "string" ? (
              <Button key={label} component={Link} to={to} {...look} />
            ) : (
              <Button key={label} onClick={to} {...look} />
            );
          })}
      </Group>
    </Line>
  );
}
