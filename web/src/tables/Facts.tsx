import { Anchor, Box, Group, Paper, Text } from "@mantine/core";
import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";

import type { Api } from "../api/client";
import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { count } from "../ui/format";
import { When } from "../ui/When";
import { type Stored, useWriters } from "./queries";

function Fact({ label, children }: { label: string; children: ReactNode }) {
  return (
    <Box miw={100} maw="100%">
      <Text component="dt" size="xs" c="dimmed">
        {label}
      </Text>
      <Text component="dd" size="sm" fw={500} className="prose">
        {children}
      </Text>
    </Box>
  );
}

export function Facts({
  table,
  stored,
  fresh,
}: {
  table: Resource<"table">;
  stored?: Stored;
  fresh?: Api["Freshness"];
}) {
  const writers = useWriters(table.id).data ?? [];
  return (
    <Paper px="md" py="sm">
      <Group component="dl" m={0} align="flex-start" style={{ columnGap: 40 }}>
        <Fact label={t("Rows")}>{stored?.version == null ? "–" : count(stored.rows)}</Fact>
        <Fact label={t("Unique key")}>
          {(table.body.key_type === "unique" && table.body.key_columns?.join(", ")) || "–"}
        </Fact>
        <Fact label={t("Last load")}>
          {fresh?.loadedAt ? (
            <Anchor component={Link} to={`/runs/${fresh.loadedBy}`} inherit>
              <When at={fresh.loadedAt} />
            </Anchor>
          ) : (
            "–"
          )}
        </Fact>
        <Fact label={t("Last change")}>
          <When at={fresh?.changedAt} />
        </Fact>
        <Fact label={t("Loaded by")}>
          {!writers.length && "–"}
          {writers.map(({ flowId, nome }, place) => (
            <Fragment key={flowId}>
              {place > 0 && ", "}
              <Anchor component={Link} to={`/flows/${flowId}`} inherit>
                {nome}
              </Anchor>
            </Fragment>
          ))}
        </Fact>
      </Group>
    </Paper>
  );
}
