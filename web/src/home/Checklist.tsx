import { Box, Button, Text, ThemeIcon } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import { Link } from "react-router";

import { t } from "../i18n";
import { Card, Line } from "./Card";

/** `flow` is the one to run and to schedule. */
export function Checklist(props: { credential: boolean; flow?: number; loaded: boolean; onHide?: () => void }) {
  const { credential, flow, loaded, onHide } = props;
  const steps = [
    {
      done: credential,
      title: t("Connect to a database"),
      about: t("A credential says where the source is and how to log in. Uploaded files and web APIs need none."),
      action: t("Add a credential"),
      to: "/credentials/new",
    },
    {
      done: Boolean(flow),
      title: t("Draw a flow"),
      about: t("Read the source, shape its rows, and send them to a table."),
      action: t("New flow"),
      to: "/flows?new=1",
    },
    {
      done: loaded,
      title: t("Run it"),
      about: t("A dry run shows what would change. A green run means that the table is right."),
      action: t("Open the flow"),
      to: flow && `/flows/${flow}`,
    },
    {
      done: false,
      title: t("Keep it fresh"),
      about: t("A schedule runs it for you, and tells you when it fails."),
      action: t("New schedule"),
      to: flow && `/schedules/new?flow=${flow}`,
    },
  ];
  const next = steps.findLastIndex((step) => step.done) + 1;
  const hide = onHide && (
    <Button variant="subtle" color="gray" size="compact-xs" ml="auto" onClick={onHide}>
      {t("Hide")}
    </Button>
  );
  return (
    <Card title={t("First steps")} badge={hide}>
      <Box component="ol" m={0} p={0}>
        {steps.map(({ done, title, about, action, to }, place) => (
          <Line key={place}>
            <ThemeIcon
              radius="xl"
              variant="light"
              color={done ? "green" : place === next ? undefined : "gray"}
              fw={600}
            >
              {done ? <IconCheck size={16} role="img" aria-label={t("Done")} /> : place + 1}
            </ThemeIcon>
            <Box flex={1} py={4}>
              <Text size="sm" fw={600} c={done ? "dimmed" : undefined}>
                {title}
              </Text>
              {!done && (
                <Text size="sm" c="dimmed">
                  {about}
                </Text>
              )}
            </Box>
            {!done && to && (
              <Button component={Link} to={to} size="xs" variant={place === next ? "filled" : "default"}>
                {action}
              </Button>
            )}
          </Line>
        ))}
      </Box>
    </Card>
  );
}
