import { Button, Group, MultiSelect, Paper, Stack, Text } from "@mantine/core";
import { IconPlus, IconSearchOff, IconSitemap, IconTag } from "@tabler/icons-react";
import { lazy, Suspense, useCallback, useMemo, useState } from "react";

import { tableIdsOf } from "../api/bodies";
import { type Resource, useResourceMap, useResources } from "../api/resources";
import { Batches } from "../batches/Batches";
import { t } from "../i18n";
import { useMay, useMe } from "../shell/session";
import { ACTIONS_HEADING } from "../ui/DataTable";
import { byName, matcher, SearchBox, useFilters } from "../ui/filters";
import { count, folded } from "../ui/format";
import { LongList } from "../ui/LongList";
import { Page } from "../ui/Page";
import { Empty, Failure, Loaded } from "../ui/states";
import { ChosenBar } from "./ChosenBar";
import { Desks, placeOf } from "./Desks";
import { FlowCells } from "./FlowCells";
import { NewFlow } from "./NewFlow";
import { useFlowStates } from "./states";
import { tagsOf } from "./TagMany";

const RunDialog = lazy(async () => ({ default: (await import("../runs/RunDialog")).RunDialog }));

const HEADINGS = [
  { text: t("Name") },
  { text: t("Destination"), width: "23%" },
  { text: t("State"), width: 112 },
  { text: t("Last run"), width: 166 },
  { ...ACTIONS_HEADING, width: 52 },
];

export default function FlowsPage() {
  const flows = useResources("flow");
  const mayEdit = useMay("editor");
  const [filters, change] = useFilters();
  const create = mayEdit && (
    <Button leftSection={<IconPlus size={16} />} onClick={() => change({ new: "1" })}>
      {t("New flow")}
    </Button>
  );
  return (
    <Page title={t("Flows")} actions={create}>
      <Batches underWay />
      <Loaded query={flows}>{(all) => <Flows flows={all} />}</Loaded>
      {mayEdit && filters.has("new") && <NewFlow onClose={() => change({ new: "" })} />}
    </Page>
  );
}

function Flows({ flows }: { flows: Resource<"flow">[] }) {
  const tables = useResourceMap("table");
  const desks = useResourceMap("dw-desk");
  const states = useFlowStates();
  const me = useMe().id;
  const mayEdit = useMay("editor");
  const [filters, change] = useFilters();
  const [running, setRunning] = useState<number>();
  const [chosen, setChosen] = useState(new Set<number>());
  const choose = useCallback(
    (ids: number[], wanted: boolean) =>
      setChosen((before) => {
        const after = new Set(before);
        for (const id of ids) after[wanted ? "add" : "delete"](id);
        return after;
      }),
    [],
  );
  const desk = filters.get("desk") ?? "";
  const search = filters.get("q") ?? "";
  const tags = filters.getAll("tag");

  const entries = useMemo(
    () =>
      flows
        .map((flow) => {
          const destinations = tableIdsOf(flow.body).map((id) => tables.get(id)?.body.nome);
          const words = [flow.body.nome, ...(flow.body.tags ?? []), ...destinations];
          return { id: flow.id, flow, place: placeOf(flow, me), text: folded(words.join("\n")) };
        })
        .sort((one, other) => byName(one.flow.body.nome, other.flow.body.nome)),
    [flows, tables, me],
  );
  const allTags = useMemo(() => tagsOf(flows), [flows]);
  const stateOf = useMemo(() => new Map(states.data?.map((each) => [each.flowId, each])), [states.data]);

  const matches = matcher(search);
  const found = entries.filter(
    ({ id, flow, text }) =>
      (matches(text) || search === `flow:${id}`) && tags.every((tag) => flow.body.tags?.includes(tag)),
  );
  const counts = new Map([["", found.length], ...entries.map(({ place }) => [place, 0] as const)]);
  for (const { place } of found) counts.set(place, (counts.get(place) ?? 0) + 1);
  const shown = desk ? found.filter(({ place }) => place === desk) : found;
  // A problem's remedy opens the dialog by its address.
  const toRun = mayEdit && flows.find(({ id }) => id === (running ?? Number(filters.get("run"))));
  const opening = {
    action: (["repair", "verify"] as const).find((each) => each === filters.get("action")),
    context: filters.get("context") ?? undefined,
    agent: Number(filters.get("agent")) || undefined,
  };
  function closeRun() {
    setRunning(undefined);
    if (filters.has("run")) change({ run: "", action: "", context: "", agent: "" });
  }

  return (
    <Group align="flex-start" wrap="nowrap">
      <Desks counts={counts} chosen={desk} onChoose={(place) => change({ desk: place })} />
      <Stack flex={1} miw={0} gap="sm">
        <Group gap="xs" wrap="nowrap">
          <SearchBox value={search} onChange={(q) => change({ q })} hint={t("Search by name, tag or table")} />
          {allTags.length + tags.length > 0 && (
            <MultiSelect
              aria-label={t("Tags")}
              placeholder={tags.length ? undefined : t("Tags")}
              leftSection={<IconTag size={16} />}
              w={240}
              searchable
              limit={50}
              data={allTags}
              value={tags}
              onChange={(tag) => change({ tag })}
            />
          )}
          <Text size="sm" c="dimmed" ml="auto" flex="none" role="status">
            {t("{{shown}} of {{all}}", { shown: count(shown.length), all: count(flows.length) })}
          </Text>
        </Group>
        {mayEdit && flows.length > 1 && (
          <ChosenBar
            shown={shown.map(({ id }) => id)}
            chosen={entries.filter(({ id }) => chosen.has(id)).map(({ flow }) => flow)}
            onChoose={choose}
          />
        )}
        <Failure error={states.error} retry={states.refetch} />
        {shown.length > 0 ? (
          <LongList key={[desk, search, ...tags].join()} label={t("Flows")} headings={HEADINGS} items={shown}>
            {({ id, flow }) => (
              <FlowCells
                flow={flow}
                state={stateOf.get(id)}
                tables={tables}
                desk={desks.get(flow.managed.deskId ?? 0)?.body.nome}
                chosen={chosen.has(id)}
                onChoose={mayEdit && flows.length > 1 ? choose : undefined}
                onRun={mayEdit ? setRunning : undefined}
              />
            )}
          </LongList>
        ) : (
          <Paper>
            {search || tags.length ? (
              <Empty
                icon={IconSearchOff}
                title={t("No flow matches")}
                action={
                  <Button variant="default" onClick={() => change({ q: "", tag: [], desk: "" })}>
                    {t("Clear the filters")}
                  </Button>
                }
              >
                {t("Try other words, or look in every desk.")}
              </Empty>
            ) : (
              <Empty icon={IconSitemap} title={t("No flows here yet")}>
                {!mayEdit
                  ? t("Flows appear here once an editor publishes them.")
                  : Number(desk)
                    ? t("Open a flow and publish it to this desk.")
                    : t("A flow reads a source and loads a table. Start one with New flow.")}
              </Empty>
            )}
          </Paper>
        )}
      </Stack>
      <Suspense>{toRun && <RunDialog flow={toRun} {...opening} onClose={closeRun} />}</Suspense>
    </Group>
  );
}
