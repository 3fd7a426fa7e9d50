/** From a database's tables to a flow and a table for each, and their schedules. */
import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconTableOff } from "@tabler/icons-react";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, call, long } from "../api/client";
import { refreshResources, type Resource } from "../api/resources";
import { t } from "../i18n";
import { SearchField } from "../ui/controls";
import { count, folded } from "../ui/format";
import { Empty, Failure, Loading } from "../ui/states";
import { useAction } from "../ui/useAction";
import { Discovered } from "./Discovered";
import { labelOf, ProposalsTable } from "./ProposalsTable";
import { SourceNews } from "./SourceNews";

function proposals(credential_id: number, search: string) {
  const params = { path: { credential_id }, query: search ? { search } : {} };
  return queryOptions({
    queryKey: ["proposals", credential_id, search],
    queryFn: ({ signal }) => call(api.POST("/credentials/{credential_id}/proposals", { params, ...long(signal) })),
    staleTime: Infinity,
    gcTime: 0,
  });
}

export function Discovery({ credential, onClose }: { credential: Resource<"credential">; onClose: () => void }) {
  const params = { path: { credential_id: credential.id } };
  const [search, setSearch] = useState("");
  const [chosen, setChosen] = useState<Set<string>>(new Set());
  const [asked] = useDebouncedValue(search, 400);
  const { data, error, refetch } = useQuery(proposals(credential.id, ""));
  // A large database is searched by the server, which reads the columns of only what it finds.
  const atServer = Boolean(data?.leftOut && asked);
  const searched = useQuery({ ...proposals(credential.id, asked), enabled: atServer });
  const make = useAction({
    mutationFn() {
      const body = { places: [...chosen].map((key): [string, string] => JSON.parse(key)) };
      return call(api.POST("/credentials/{credential_id}/discover", { params, body, ...long() }));
    },
    onSuccess: refreshResources,
  });
  function content() {
    if (make.data) return <Discovered {...make.data} onClose={onClose} />;
    if (error) return <Failure error={error} retry={refetch} />;
    if (!data) return <Loading>{t("Reading the database's catalogue…")}</Loading>;
    if (!data.tables.length && !data.vanished.length)
      return (
        <Empty icon={IconTableOff} title={t("This login can read no table")}>
          {t("Check the credential's database and its grants.")}
        </Empty>
      );
    const { tables, leftOut } = (atServer && searched.data) || data;
    const found = tables.filter(({ place }) => folded(labelOf(place)).includes(folded(search)));
    return (
      <Stack gap="sm">
        <Group justify="space-between" gap="xs">
          <Text size="sm" c="dimmed">
            {t("Each table that you choose gets a flow and a table, and schedules that keep it right.")}
          </Text>
          <SearchField flex="none" value={search} onChange={setSearch} />
        </Group>
        <SourceNews {...data} />
        {data.leftOut > 0 && (search !== asked || searched.isFetching) ? (
          <Loading>{t("Reading the database's catalogue…")}</Loading>
        ) : (
          <ProposalsTable tables={found} leftOut={leftOut} chosen={chosen} onChoose={setChosen} />
        )}
        <Failure error={make.error ?? searched.error} />
        <Group justify="flex-end" gap="xs" pos="sticky" bottom={0} py="xs" my="-xs" bg="var(--mantine-color-body)">
          <Text size="sm" c="dimmed" mr="auto">
            {t("Chosen: {{chosen}} of {{all}}", {
              chosen: count(chosen.size),
              all: count(data.tables.filter(({ discovered }) => !discovered).length + data.leftOut),
            })}
          </Text>
          <Button variant="default" onClick={onClose}>
            {t("Cancel")}
          </Button>
          <Button disabled={!chosen.size} loading={make.isPending} onClick={() => make.mutate()}>
            {t("Create flows and tables")}
          </Button>
        </Group>
      </Stack>
    );
  }
  return (
    <Modal opened onClose={onClose} title={t("Discover tables")} size={make.data ? "lg" : "min(1150px, 94vw)"}>
      {content()}
    </Modal>
  );
}
