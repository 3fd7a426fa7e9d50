import { Anchor, Button, Code, Paper, Table, Text } from "@mantine/core";
import { IconKey, IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import { type Resource, useResourceMap, useResources } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { SearchField } from "../ui/controls";
import { DataTable } from "../ui/DataTable";
import { folded } from "../ui/format";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { useCredentialTypes, useDependents, whereOf } from "./usage";

const HEADINGS = [
  { text: t("Name") },
  { text: t("Type") },
  { text: t("Key") },
  { text: t("Address") },
  { text: t("Agent") },
  { text: t("Used by") },
];

export default function CredentialsPage() {
  const query = useResources("credential");
  const add = useMay("editor") && (
    <Button component={Link} to="/credentials/new" leftSection={<IconPlus size={16} />}>
      {t("New credential")}
    </Button>
  );
  return (
    <Page
      title={t("Credentials")}
      about={t("How flows reach your databases and file servers. Passwords are stored encrypted and never shown.")}
      actions={Boolean(query.data?.length) && add}
    >
      <Loaded query={query}>
        {(credentials) =>
          credentials.length ? (
            <List credentials={credentials} />
          ) : (
            <Paper>
              <Empty icon={IconKey} title={t("No credentials yet")} action={add}>
                {t("An editor adds one for each database. Its tables can then be discovered, and loaded by flows.")}
              </Empty>
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}

function List({ credentials }: { credentials: Resource<"credential">[] }) {
  const [search, setSearch] = useState("");
  const { typeOf } = useCredentialTypes();
  const agents = useResourceMap("agent");
  const dependentsOf = useDependents();
  const shown = credentials
    .filter(({ body }) => folded([body.nome, body.key, body.type, whereOf(body)].join(" ")).includes(folded(search)))
    .sort((one, other) => one.body.nome.localeCompare(other.body.nome));
  return (
    <>
      <SearchField w={320} value={search} onChange={setSearch} />
      <Paper style={{ overflow: "auto" }}>
        <DataTable headings={HEADINGS}>
          {shown.map((credential) => {
            const { id, body } = credential;
            const [first, ...more] = dependentsOf(credential);
            return (
              <Table.Tr key={id}>
                <Table.Td>
                  <Anchor component={Link} to={`/credentials/${id}`} size="sm" fw={500}>
                    {body.nome}
                  </Anchor>
                </Table.Td>
                <Table.Td>{typeOf(body)?.title ?? body.type}</Table.Td>
                <Table.Td>
                  <Code>{body.key}</Code>
                </Table.Td>
                <Table.Td className="prose">{whereOf(body)}</Table.Td>
                <Table.Td>{body.agentId ? (agents.get(body.agentId)?.body.nome ?? body.agentId) : "–"}</Table.Td>
                <Table.Td>
                  {first ? (
                    <Anchor component={Link} to={first.to} size="sm">
                      {first.name}
                    </Anchor>
                  ) : (
                    "–"
                  )}
                  <Text span c="dimmed" size="sm">
                    {more.length > 0 && ` +${more.length}`}
                  </Text>
                </Table.Td>
              </Table.Tr>
            );
          })}
        </DataTable>
        {!shown.length && (
          <Text c="dimmed" size="sm" ta="center" p="lg">
            {t("Nothing matches. Try fewer letters.")}
          </Text>
        )}
      </Paper>
    </>
  );
}
