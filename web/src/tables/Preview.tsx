import { Group, Select, Stack, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";

import { api, call } from "../api/client";
import { t } from "../i18n";
import { useTenant } from "../shell/session";
import { count, dateTime, rowCount } from "../ui/format";
import { RowsTable } from "../ui/RowsTable";
import { Loaded } from "../ui/states";
import { NotLoaded } from "./NotLoaded";
import { useHistory } from "./queries";

const SHOWN = 500;

export function Preview({ id, asOf, onAsOf }: { id: number; asOf?: number; onAsOf: (run: string) => void }) {
  const { timezone } = useTenant();
  const preview = useQuery({
    queryKey: ["table", id, "preview", asOf],
    queryFn: ({ signal }) =>
      call(
        api.GET("/tables/{table_id}/preview", {
          params: { path: { table_id: id }, query: { limit: SHOWN, asOf } },
          signal,
        }),
      ),
  });
  const runs = new Map<number, string>(asOf ? [[asOf, ""]] : []);
  for (const { jobId, at } of useHistory(id, 100).data ?? [])
    if (jobId) runs.set(jobId, ` · ${dateTime(at, timezone)}`);
  const choices = [...runs]
    .sort(([one], [other]) => other - one)
    .map(([run, when]) => ({ value: String(run), label: t("After run {{run}}", { run }) + when }));
  const { data } = preview;
  if (data && !data.columns.length && !asOf) return <NotLoaded id={id} />;
  return (
    <Stack gap="sm">
      <Group justify="space-between">
        <Select
          aria-label={t("As of")}
          size="xs"
          w={360}
          leftSection={<IconHistory size={16} />}
          allowDeselect={false}
          data={[{ value: "now", label: t("As it is now") }, ...choices]}
          value={String(asOf ?? "now")}
          onChange={(value) => onAsOf(value && value !== "now" ? value : "")}
        />
        <Text size="sm" c="dimmed" role="status">
          {data &&
            (data.truncated
              ? t("The first {{shown}} of {{all}} rows", {
                  shown: count(data.rows.length),
                  all: count(data.rowCount ?? 0),
                })
              : rowCount(data.rows.length))}
        </Text>
      </Group>
      <Loaded query={preview}>
        {(rows) =>
          rows.rows.length ? (
            <RowsTable {...rows} label={t("Rows")} height="max(320px, 100dvh - 332px)" />
          ) : asOf ? (
            <Text size="sm">{t("The table had no rows then. Choose a later run.")}</Text>
          ) : (
            <NotLoaded id={id} title={t("This table is empty")} />
          )
        }
      </Loaded>
    </Stack>
  );
}
