import { Group, Paper, Select, Stack, Text } from "@mantine/core";
import { IconEyeOff, IconHistory } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";

import { useViewAs, ViewAsField } from "../access/ViewAs";
import { Closed, Withheld } from "../access/withheld";
import { api, call, failedAs } from "../api/client";
import { t } from "../i18n";
import { caveatWords } from "../runs/Caveats";
import { useMay, useTenant } from "../shell/session";
import { count, dateTime, rowCount } from "../ui/format";
import { RowsTable } from "../ui/RowsTable";
import { Empty, Loaded } from "../ui/states";
import { NotLoaded } from "./NotLoaded";
import { useHistory } from "./queries";

const SHOWN = 500;

interface Props {
  id: number;
  ruled: boolean;
  asOf?: number;
  onAsOf: (run: string) => void;
}

export function Preview({ id, ruled, asOf, onAsOf }: Props) {
  const [asUser] = useViewAs();
  const isViewer = !useMay("editor");
  const { timezone } = useTenant();
  const preview = useQuery({
    queryKey: ["table", id, "preview", asOf, asUser],
    // Rules and groups change elsewhere, so an earlier look at a ruled table is not shown again.
    ...(ruled && { gcTime: 0 }),
    queryFn: ({ signal }) =>
      call(
        api.GET("/tables/{table_id}/preview", {
          params: { path: { table_id: id }, query: { limit: SHOWN, asOf, asUser } },
          signal,
        }),
      ),
  });
  const runs = new Map<number, string>(asOf ? [[asOf, ""]] : []);
  for (const commit of useHistory(id, 100).data ?? [])
    if (commit.jobId) runs.set(commit.jobId, ["", ...caveatWords(commit), dateTime(commit.at, timezone)].join(" · "));
  const choices = [...runs]
    .sort(([one], [other]) => other - one)
    .map(([run, when]) => ({ value: String(run), label: t("After run {{run}}", { run }) + when }));
  const closed = failedAs(preview.error, "not-allowed");
  const data = closed ? undefined : preview.data;
  if (closed && isViewer) return <Closed />;
  if (data && !data.columns.length && !asOf) return <NotLoaded id={id} />;
  return (
    <Stack gap="sm">
      <Group gap="xs">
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
        <ViewAsField />
        <Text size="sm" c="dimmed" role="status" ml="auto">
          {data &&
            (data.truncated
              ? t("The first {{shown}} of {{all}} rows", {
                  shown: count(data.rows.length),
                  all: count(data.rowCount ?? 0),
                })
              : rowCount(data.rows.length))}
        </Text>
      </Group>
      {ruled && isViewer && (
        <Withheld>{t("This table has access rules. The Access tab says which rows and values you see.")}</Withheld>
      )}
      {closed ? (
        <Closed to={asUser} />
      ) : (
        <Loaded query={preview}>
          {(rows) =>
            rows.rows.length ? (
              <RowsTable {...rows} label={t("Rows")} height="max(320px, 100dvh - 332px)" />
            ) : ruled && (isViewer || asUser) ? (
              <Paper>
                <Empty
                  icon={IconEyeOff}
                  title={
                    asUser
                      ? t("There is no row that {{name}} may see", { name: asUser })
                      : t("There is no row that you may see")
                  }
                >
                  {t("The table may hold rows that its access rules do not admit.")}
                </Empty>
              </Paper>
            ) : asOf ? (
              <Text size="sm">{t("The table had no rows then. Choose a later run.")}</Text>
            ) : (
              <NotLoaded id={id} title={t("This table is empty")} />
            )
          }
        </Loaded>
      )}
    </Stack>
  );
}
