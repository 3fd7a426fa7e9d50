import { Button, Group, Pagination, Paper, Table, VisuallyHidden } from "@mantine/core";
import { IconCalendarTime, IconPlus, IconSearch } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { SearchField } from "../ui/controls";
import { folded } from "../ui/format";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { useStates } from "./calls";
import { ScheduleRow } from "./ScheduleRow";

const PAGE = 25;
const byName = new Intl.Collator(undefined, { numeric: true });

export default function SchedulesPage() {
  const [states, mayEdit] = [useStates(), useMay("editor")];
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
  const [bodies, flows] = [useResourceMap("schedule"), useResourceMap("flow")];
  const [{ search, page }, setView] = useState({ search: "", page: 1 });
  const rows = useMemo(
    () =>
      all
        .toSorted((one, other) => byName.compare(one.nome, other.nome))
        .map((state) => {
          const body = bodies.get(state.id)?.body;
          const names = (body?.flows ?? []).map(({ flow_etl_id: id }) => flows.get(id)?.body.nome ?? `flow:${id}`);
          return { state, body, names, words: folded([state.nome, ...names].join("\n")) };
        }),
    [all, bodies, flows],
  );
  const wanted = folded(search.trim());
  const found = rows.filter(({ words }) => words.includes(wanted));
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
          <Table layout="fixed" miw={900}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th w={72}>{t("Active")}</Table.Th>
                <Table.Th>{t("Name")}</Table.Th>
                <Table.Th>{t("Triggers")}</Table.Th>
                <Table.Th w={170}>{t("Next firing")}</Table.Th>
                <Table.Th w={250}>{t("Last firing")}</Table.Th>
                <Table.Th w={60}>
                  <VisuallyHidden>{t("Actions")}</VisuallyHidden>
                </Table.Th>
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {found.slice((at - 1) * PAGE, at * PAGE).map((row) => (
                <ScheduleRow key={row.state.id} {...row} />
              ))}
            </Table.Tbody>
          </Table>
        ) : (
          <Empty icon={IconSearch} title={t("No schedule matches")}>
            {t("Search by the name of a schedule or of one of its flows.")}
          </Empty>
        )}
      </Paper>
    </>
  );
}
