import { Alert, Anchor, Button, Group, Input, Modal, Select, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconCheck, IconFlask } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { Link } from "react-router";

import { SINK, tableIdOf, tableIdsOf } from "../../api/bodies";
import { api, type Api, call, long } from "../../api/client";
import { useResourceMap, useResources } from "../../api/resources";
import { useDatabases } from "../../credentials/usage";
import { t } from "../../i18n";
import { completion, sqlTables } from "../../tables/sqlNames";
import { CodeEditor } from "../../ui/CodeEditor";
import { count } from "../../ui/format";
import { Message } from "../../ui/Message";
import { Failure } from "../../ui/states";
import { useEditor } from "../store";

/** In place of a credential's id. */
const ON_TABLES = 0;

export function SweepDialog({ onClose }: { onClose: () => void }) {
  const { body, saved, edit } = useEditor((state) => state);
  const credentials = useDatabases();
  const key = useResourceMap("table")
    .get(tableIdsOf(body)[0] ?? 0)
    ?.body.key_columns?.join(", ");
  const [sql, setSql] = useState(body.key_sweep?.sql ?? "");
  const [chosen, setChosen] = useState(body.key_sweep && (body.key_sweep.credentialId ?? ON_TABLES));
  const own = credentials.find((each) =>
    body.nodes.Processors.some((node) => node.options?.Credential === each.body.key),
  );
  const mayReadTables = body.nodes.Processors.some(
    (node) => node.kind === "SQLProcessor" || (node.kind !== SINK && tableIdOf(node)),
  );
  const source = chosen ?? own?.id ?? (mayReadTables ? ON_TABLES : undefined);
  const sweep =
    source !== undefined && sql.trim() ? { ...body.key_sweep, sql, credentialId: source || undefined } : undefined;
  const tables = useResources("table").data;
  const complete = useMemo(() => completion(sqlTables(tables ?? [])), [tables]);
  // A query, so that an edit drops the old answer and stops a test that is under way.
  const test = useQuery({
    queryKey: ["sweep-test", saved.id, sweep],
    queryFn: ({ signal }) =>
      call(
        api.POST("/flows/{flow_id}/test-sweep", {
          params: { path: { flow_id: saved.id } },
          body: { body: { ...body, key_sweep: sweep } },
          ...long(signal),
        }),
      ),
    enabled: false,
    gcTime: 0,
  });
  const apply = () => {
    edit((flow) => void (flow.key_sweep = sweep));
    onClose();
  };
  return (
    // Escape also closes the editor's list of completions, and must not cost the query.
    <Modal
      opened
      onClose={onClose}
      title={t("Sync deletions")}
      size={720}
      closeOnClickOutside={false}
      closeOnEscape={sql === (body.key_sweep?.sql ?? "")}
    >
      <Stack>
        <Select
          label={t("Credential")}
          description={t("Where the keys are read. Best a user that can only read.")}
          data={[
            ...(mayReadTables || source === ON_TABLES
              ? [{ value: String(ON_TABLES), label: t("None: the tenant's tables") }]
              : []),
            ...credentials.map(({ id, body }) => ({ value: String(id), label: body.nome })),
          ]}
          value={source === undefined ? null : String(source)}
          onChange={(id) => id && setChosen(Number(id))}
          searchable
        />
        {!credentials.length && !mayReadTables && (
          <Anchor component={Link} to="/credentials/new" size="sm">
            {t("There is no credential yet. Add one.")}
          </Anchor>
        )}
        <Input.Wrapper
          labelElement="div"
          label={t("Key query")}
          description={t(
            "Only the key's columns, of every row that the source still has. Whatever it leaves out is deleted.",
          )}
        >
          <Stack mt={6}>
            <CodeEditor
              label={t("Key query")}
              language="sql"
              value={sql}
              onChange={setSql}
              complete={source === ON_TABLES ? complete : undefined}
              minHeight="110px"
              maxHeight="300px"
              placeholder={`SELECT ${key ?? "ID"} FROM …`}
            />
          </Stack>
        </Input.Wrapper>
        <Failure error={test.error} />
        {!test.error && test.data?.map((each) => <Tested key={each.tableId} test={each} />)}
        <Group gap="xs">
          <Button
            variant="default"
            mr="auto"
            leftSection={<IconFlask size={16} />}
            disabled={!sweep}
            loading={test.isFetching}
            onClick={() => test.refetch()}
          >
            {t("Test query")}
          </Button>
          <Button variant="default" onClick={onClose}>
            {t("Cancel")}
          </Button>
          <Button disabled={!sweep} onClick={apply}>
            {t("Apply")}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

function Tested({ test }: { test: Api["SweepTest"] }) {
  const { ok, missingColumns, surplusColumns } = test;
  const gaps = [
    missingColumns.length > 0 && t("Still to return: {{columns}}", { columns: missingColumns.join(", ") }),
    surplusColumns.length > 0 && t("Take out of the query: {{columns}}", { columns: surplusColumns.join(", ") }),
  ].filter(Boolean);
  const figures: [string, number | null][] = [
    [t("Keys in the source"), test.keys],
    [t("Rows in the table"), test.rows],
    [t("Would be deleted"), test.deleted],
    [t("Keys that the table lacks"), test.missing],
  ];
  return (
    <Alert color={ok ? "green" : "red"} icon={ok ? <IconCheck /> : <IconAlertTriangle />} title={test.nome}>
      <Text size="sm" className="prose">
        {gaps.length ? gaps.join("\n") : <Message of={test} links="aside" />}
      </Text>
      <SimpleGrid component="dl" cols={4} mt="xs" mb={0} spacing="xs">
        {figures.map(([name, value]) => (
          <Stack key={name} gap={0} justify="space-between">
            <Text component="dt" size="xs">
              {name}
            </Text>
            <Text component="dd" fw={650} m={0}>
              {value === null ? "–" : count(value)}
            </Text>
          </Stack>
        ))}
      </SimpleGrid>
    </Alert>
  );
}
