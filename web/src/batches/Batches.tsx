import { Anchor, Group, Paper, Stack, Text } from "@mantine/core";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { t } from "../i18n";
import { goesOn } from "../schedules/Steps";
import { count } from "../ui/format";
import { StatusBadge } from "../ui/StatusBadge";
import { When } from "../ui/When";
import { batchPage, hasLoaded, useBatches } from "./calls";

export function progressOf({ steps }: Api["Firing"]) {
  return t("{{loaded}} of {{all}} loaded", { loaded: count(steps.filter(hasLoaded).length), all: count(steps.length) });
}

/** The way back to the latest batches, or only to those that are `underWay`. */
export function Batches({ underWay }: { underWay?: boolean }) {
  const shown = useBatches().data?.filter((each) => !underWay || goesOn(each));
  if (!shown?.length) return null;
  return (
    <Paper px="md" py="xs" component="section" aria-label={t("Flows run together")}>
      <Stack gap={6}>
        {shown.map((batch) => (
          <Group key={batch.id} gap="xs">
            <Anchor component={Link} to={batchPage(batch.id)} size="sm" fw={500}>
              {t("Flows run together")}
            </Anchor>
            <StatusBadge status={batch.status} />
            <Text size="sm" c="dimmed">
              {`${progressOf(batch)} · `}
              <When at={batch.firedWhen} />
            </Text>
          </Group>
        ))}
      </Stack>
    </Paper>
  );
}
