import { Badge, Button, Group, Paper, Table, Text } from "@mantine/core";
import { IconLock, IconPencil, IconPlus, IconSearch, IconTrash, IconVariable } from "@tabler/icons-react";
import { useState } from "react";

import type { GlobalVariable } from "../api/bodies";
import { scalarText, scalarType } from "../api/exact";
import { latest, refreshResources, useResourceMap, useResources } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { ApprovalButton } from "../ui/Approval";
import { SearchField } from "../ui/controls";
import { ACTIONS_HEADING, DataTable } from "../ui/DataTable";
import { removalConfirmed, sayFailed } from "../ui/feedback";
import { folded } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Page } from "../ui/Page";
import { unnamed } from "../ui/remedies";
import { Empty, Loaded } from "../ui/states";
import { VALUE_TYPES } from "./ValueField";
import { saveVariables, VariableForm } from "./VariableForm";

const HEADINGS = [
  { text: t("Name") },
  { text: t("Value") },
  { text: t("Type"), width: 130 },
  { text: t("Values by agent"), width: "22%" },
  { ...ACTIONS_HEADING, width: 96 },
];

async function remove(name: string) {
  const consequence = t("Its value is removed with it.");
  if (!(await removalConfirmed(name, consequence))) return;
  const now = await latest("variables", 0);
  await saveVariables(now, now?.body.items?.filter(({ key }) => key !== name) ?? []).finally(refreshResources);
}

export default function VariablesPage() {
  const query = useResources("variables");
  const mayEdit = useMay("editor");
  const [editing, setEditing] = useState<{ name?: string }>();
  const [search, setSearch] = useState("");
  const stored = query.data?.[0];
  const items = stored?.body.items ?? [];
  const found = items.filter((each) => folded(`${each.key} ${each.description ?? ""}`).includes(folded(search.trim())));
  return (
    <Page
      title={t("Global variables")}
      about={t("Every flow sees them: write {NAME} in a query, a URL or any other text.")}
      actions={
        mayEdit && (
          <>
            {stored && <ApprovalButton kind="variables" id={0} />}
            <Button leftSection={<IconPlus size={16} />} disabled={!query.data} onClick={() => setEditing({})}>
              {t("New variable")}
            </Button>
          </>
        )
      }
    >
      {items.length > 0 && <SearchField w={320} value={search} onChange={setSearch} />}
      <Loaded query={query}>
        {() => (
          <Paper style={{ overflow: "auto" }}>
            {!items.length ? (
              <Empty icon={IconVariable} title={t("No global variables yet")}>
                {mayEdit
                  ? t("Add one for a value that many flows repeat, such as a list of branches or an API's token.")
                  : t("Ask an editor to add one.")}
              </Empty>
            ) : !found.length ? (
              <Empty icon={IconSearch} title={t("No variable matches")}>
                {t("Search by a variable's name or description.")}
              </Empty>
            ) : (
              <DataTable headings={HEADINGS} layout="fixed" miw={760}>
                {found.map((item) => (
                  <Row key={item.key} item={item} onEdit={mayEdit ? () => setEditing({ name: item.key }) : undefined} />
                ))}
              </DataTable>
            )}
          </Paper>
        )}
      </Loaded>
      {editing && <VariableForm stored={stored} name={editing.name} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}

function Row({ item, onEdit }: { item: GlobalVariable; onEdit?: () => void }) {
  const agents = useResourceMap("agent");
  const name = item.key;
  return (
    <Table.Tr>
      <Table.Td>
        <Text size="sm" ff="monospace" fw={600} className="prose">
          {name}
        </Text>
        <Text size="xs" c="dimmed" className="prose">
          {item.description}
        </Text>
      </Table.Td>
      <Table.Td>
        {item.is_secret ? (
          <>
            <Badge color="gray" leftSection={<IconLock size={12} />}>
              {t("Secret")}
            </Badge>
            <Text size="xs" c="dimmed" className="prose">
              {item.hosts?.length
                ? t("Only for {{hosts}}", { hosts: item.hosts.join(", ") })
                : t("Any editor can read it")}
            </Text>
          </>
        ) : (
          <Text size="sm" ff="monospace" lineClamp={3} className="prose">
            {scalarText(item.value) || "–"}
          </Text>
        )}
      </Table.Td>
      <Table.Td c="dimmed">{item.is_secret ? "–" : VALUE_TYPES[scalarType(item.value)]}</Table.Td>
      <Table.Td>
        {item.agent_overrides?.map(({ tokenId, value }) => (
          <Text key={tokenId} size="sm" truncate>
            {agents.get(tokenId)?.body.nome ?? unnamed(["agent", tokenId])}
            {!item.is_secret && `: ${scalarText(value)}`}
          </Text>
        ))}
      </Table.Td>
      <Table.Td>
        {onEdit && (
          <Group gap={4} wrap="nowrap">
            <IconButton label={t("Edit {{name}}", { name })} icon={IconPencil} onClick={onEdit} />
            <IconButton
              label={t("Remove {{name}}", { name })}
              icon={IconTrash}
              onClick={() => remove(name).catch(sayFailed)}
            />
          </Group>
        )}
      </Table.Td>
    </Table.Tr>
  );
}
