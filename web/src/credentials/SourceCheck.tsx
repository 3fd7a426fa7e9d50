/** The trials of a credential's database, and their report to send on. */
import { Alert, Button, Group, Modal, Stack, Table, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import type { CredentialBody } from "../api/bodies";
import type { Api } from "../api/client";
import { t } from "../i18n";
import { DataTable } from "../ui/DataTable";
import { Failure, Loading } from "../ui/states";
import { tryCredential } from "./draft";

const HEADINGS = [{ text: t("Trial") }, { text: t("Expected") }, { text: t("Found") }];

export function SourceCheck({ id, body, onClose }: { id?: number; body: CredentialBody; onClose: () => void }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["source-check", id],
    queryFn: async ({ signal }) => (await tryCredential(id, body, true, signal)).report,
    staleTime: Infinity,
    gcTime: 0,
    retry: false,
  });
  return (
    <Modal opened onClose={onClose} title={t("Check the server")} size="xl">
      <Failure error={error} retry={refetch} />
      {data ? <Report report={data} /> : !error && <Loading>{t("Trying each type and kind of query…")}</Loading>}
    </Modal>
  );
}

function Report({ report }: { report: Api["SourceReport"] }) {
  const failed = report.trials.filter(({ outcome }) => outcome === "failed");
  const file = `data:application/json,${encodeURIComponent(JSON.stringify(report, null, 2))}`;
  return (
    <Stack gap="sm">
      <Alert color={report.ok ? "green" : "red"} title={report.ok ? t("No trial failed") : t("Some trials failed")}>
        {report.server}
      </Alert>
      {failed.length > 0 && (
        <DataTable headings={HEADINGS}>
          {failed.map(({ group, name, expected, found }, place) => (
            <Table.Tr key={place}>
              <Table.Td>{`${group}: ${name}`}</Table.Td>
              <Table.Td>{expected}</Table.Td>
              <Table.Td>{found}</Table.Td>
            </Table.Tr>
          ))}
        </DataTable>
      )}
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm" c="dimmed">
          {t("The report holds no password, host, login, table name or row.")}
        </Text>
        <Button component="a" href={file} download="comporta-check.json" flex="none">
          {t("Download the report")}
        </Button>
      </Group>
    </Stack>
  );
}
