import { Anchor, Box, Button, Group, Paper, Text, Title } from "@mantine/core";
import { type ReactNode, useId, useState } from "react";
import { Link } from "react-router";

import { t } from "../i18n";
import { count } from "../ui/format";

const LINE = "1px solid var(--line)";
const MORE = 50;

export function Card(props: {
  title: string;
  badge?: ReactNode;
  more?: [to: string, label: string];
  children: ReactNode;
}) {
  const id = useId();
  return (
    <Paper component="section" aria-labelledby={id} style={{ overflow: "hidden" }}>
      <Group px="md" h={44} gap="xs" wrap="nowrap">
        <Title id={id} order={2} size="sm">
          {props.title}
        </Title>
        {props.badge}
        {props.more && (
          <Anchor component={Link} to={props.more[0]} size="xs" ml="auto">
            {props.more[1]}
          </Anchor>
        )}
      </Group>
      {props.children}
    </Paper>
  );
}

export function Line({ children }: { children: ReactNode }) {
  return (
    <Group component="li" px="md" py={8} gap="sm" wrap="nowrap" fz="sm" style={{ borderTop: LINE }}>
      {children}
    </Group>
  );
}

export function Name({ to, children }: { to: string; children: string }) {
  return (
    <Anchor component={Link} to={to} size="sm" fw={500} truncate title={children} miw={0}>
      {children}
    </Anchor>
  );
}

export function Aside({ children }: { children: ReactNode }) {
  return (
    <Text size="xs" c="dimmed" flex="none" ml="auto">
      {children}
    </Text>
  );
}

/** The `first` few, and the rest on request. */
export function Lines<T>(props: { items: T[]; first: number; none: ReactNode; children: (item: T) => ReactNode }) {
  const [most, setMost] = useState(props.first);
  const left = props.items.length - most;
  return (
    <>
      <Box component="ul" m={0} p={0}>
        {props.items.slice(0, most).map(props.children)}
        {!props.items.length && (
          <Line>
            <Text size="sm" c="dimmed" component="div">
              {props.none}
            </Text>
          </Line>
        )}
      </Box>
      {left > 0 && (
        <Button
          variant="subtle"
          size="xs"
          radius={0}
          fullWidth
          style={{ borderTop: LINE }}
          onClick={() => setMost(most + MORE)}
        >
          {t("Show more ({{left}})", { left: count(left) })}
        </Button>
      )}
    </>
  );
}
