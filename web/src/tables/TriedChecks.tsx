/** Checks tried on the stored rows, before or after they are saved. */
import { Group, Stack, Text } from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";

import type { TableBody } from "../api/bodies";
import { api, type Api, call, long } from "../api/client";
import { same } from "../api/editing";
import { t } from "../i18n";
import { count } from "../ui/format";
import { Findings } from "../ui/remarks";
import { RowsTable } from "../ui/RowsTable";
import { useAction } from "../ui/useAction";

export type Check = NonNullable<TableBody["checks"]>[number];

const ruleOf = (check: Check) => ({ ...check, severity: undefined });

export function useTrial(table_id: number) {
  const trial = useAction({
    mutationFn: (checks: Check[]) =>
      call(api.POST("/tables/{table_id}/try-checks", { params: { path: { table_id } }, body: { checks }, ...long() })),
  });
  /** A result stands while its check is as it was tried. */
  const resultOf = (check: Check) =>
    trial.data?.[trial.variables.findIndex((each) => same(ruleOf(each), ruleOf(check)))];
  return { trial, resultOf };
}

export function TriedCheck({ tried, check }: { tried: Api["TriedCheck"]; check: Check }) {
  const { broken, examples, problem } = tried;
  const counts = { broken: count(broken ?? 0), rows: count(tried.rows) };
  if (problem) return <Findings findings={[{ severity: "error", message: problem }]} />;
  if (!examples)
    return (
      <Group gap={6} wrap="nowrap" role="status">
        <IconCircleCheck size={14} color="var(--mantine-color-green-text)" />
        <Text size="xs">{t("No row breaks it. Rows tried: {{rows}}.", counts)}</Text>
      </Group>
    );
  const message = t("Rows that break it: {{broken}} of {{rows}}.", counts);
  const fails = check.severity !== "warning";
  return (
    <Stack gap={4}>
      <Findings
        findings={[
          {
            severity: fails ? "error" : "warning",
            message: fails ? `${message} ${t("A load that keeps them will fail.")}` : message,
          },
        ]}
      />
      <RowsTable {...examples} label={t("Examples")} height={200} />
    </Stack>
  );
}
