import { Button, Group, Pagination, Paper } from "@mantine/core";
import { IconCalendarTime, IconPlus, IconSearch } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { SearchField } from "../ui/controls";
import { ACTIONS_HEADING, DataTable } from "../ui/DataTable";
import { byName, matcher } from "../ui/filters";
import { folded } from "../ui/format";
import { Page } from "../ui/Page";
import { unnamed } from "../ui/remedies";
import { Empty, Loaded } from "../ui/states";
import { useScheduleStates } from "./calls";
import { ScheduleRow } from "./ScheduleRow";

const PAGE = 25;

const HEADINGS = [
  { text: t("Active"), width: 72, card: "top" as const },
  { text: t("Name") },
  { text: t("Triggers") },
  { text: t("Next firing"), width: 170 },
  { text: t("Last firing"), width: 250 },
  ACTIONS_HEADING,
];

export default function SchedulesPage() {
  const states = useScheduleStates();
  const mayEdit = useMay("editor");
  return (
    <Page
      title={t("Schedules")}
      about={t("Each runs its flows, in order, at the times of its triggers.")}
      actions={
        mayEdit && (
          <Button component={Link} to="/schedules/new" leftSection={<IconPlus size={16} />}>
            {t("New schedule")}
          </Button>
        )
      }
    >
      <Loaded query={states}>
        {(all) =>
          all.length ? (
            <List all={all} />
          ) : (
            <Paper>
              <Empty icon={IconCalendarTime} title={t("No schedules yet")}>
                {mayEdit
                  ? t("Add a schedule to keep your tables fresh without running flows by hand.")
                  : t("Ask an editor to add one.")}
              </Empty>
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}

function List({ all }: { all: Api["ScheduleState"][] }) {
  const bodies = useResourceMap("schedule");
  const flows = useResourceMap("flow");
  const [{ search, page }, setView] = useState({ search: "", page: 1 });
  const rows = useMemo(
    () =>
      all
        .toSorted((one, other) => byName(one.nome, other.nome))
        .map((state) => {
          const body = bodies.get(state.id)?.body;
          const names = state.flows.map(({ flowId: id }) => flows.get(id)?.body.nome ?? unnamed(["flow", id]));
          return { state, body, names, words: folded([state.nome, ...names].join("\n")) };
        }),
    [all, bodies, flows],
  );
  const matches = matcher(search);
  const found = rows.filter(({ words }) => matches(words));
  const pages = Math.ceil(found.length / PAGE);
  const at = Math.min(page, pages);
  return (
    <>
      <Group justify="space-between">
        <SearchField w={320} value={search} onChange={(text) => setView({ search: text, page: 1 })} />
        <Pagination
          size="sm"
          hideWithOnePage
          withControls={false}
          total={pages}
          value={at}
          onChange={(next) => setView({ search, page: next })}
        />
      </Group>
      <Paper style={{ overflow: "auto" }}>
        {found.length ? (
          <DataTable headings={HEADINGS} layout="fixed" miw={900}>
            {found.slice((at - 1) * PAGE, at * PAGE).map((row) => (
              <ScheduleRow key={row.state.id} {...row} />
            ))}
          </DataTable>
        ) : (
          <Empty icon={IconSearch} title={t("No schedule matches")}>
            {t("Search by the name of a schedule or of one of its flows.")}
          </Empty>
        )}
      </Paper>
    </>
  );
}
