import { Badge, Box, Button, Code, Group, Table, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { t } from "../i18n";
import { DataTable } from "../ui/DataTable";
import { Empty, Loaded } from "../ui/states";
import { When } from "../ui/When";
import { AuditFilters, useAuditFilters } from "./AuditFilters";
import { OPERATIONS, OUTCOMES, subjectText } from "./auditWords";
import { useUsers } from "./calls";

const PAGE = 50;
const COLORS: Record<string, string> = { done: "green", started: "blue", cancelled: "gray" };

const HEADINGS = [
  { text: t("When"), width: 210 },
  { text: t("User") },
  { text: t("Operation") },
  { text: t("Subjects") },
  { text: t("Outcome") },
  { text: t("IP address") },
];

/** The names of the resources and the members, by the subject that stands for each. */
function useNames() {
  const resources = useQuery({ queryKey: ["resources", "all"], queryFn: () => call(api.GET("/resources")) }).data ?? [];
  const members = useUsers().data ?? [];
  return new Map<string, string>([
    ...resources.map(({ ref: [kind, id], body }) => [id ? `${kind}:${id}` : String(kind), String(body.nome)] as const),
    ...members.map(({ id, name }) => [`user:${id}`, name] as const),
  ]);
}

export function AuditLog() {
  const names = useNames();
  const asked = useAuditFilters();
  return (
    <>
      <AuditFilters names={names} />
      <Entries key={JSON.stringify(asked)} names={names} />
    </>
  );
}

function Entries({ names }: { names: Map<string, string> }) {
  // The last id of each page that was passed.
  const [trail, setTrail] = useState<number[]>([]);
  const before = trail.at(-1);
  const query = { ...useAuditFilters(), before, limit: PAGE + 1 };
  const entries = useQuery({
    queryKey: ["access", "audit", query],
    queryFn: () => call(api.GET("/audit", { params: { query } })),
    placeholderData: keepPreviousData,
  });
  if (entries.data?.length === 0 && !before)
    return (
      <Empty icon={IconHistory} title={t("No entry fits these filters")}>
        {t("Clear a filter, or choose more days.")}
      </Empty>
    );
  return (
    <Loaded query={entries}>
      {(found) => (
        <>
          <Box style={{ overflowX: "auto" }}>
            <DataTable headings={HEADINGS} verticalSpacing={6}>
              {found.slice(0, PAGE).map((entry) => (
                <Entry key={entry.id} entry={entry} names={names} />
              ))}
            </DataTable>
          </Box>
          <Group justify="flex-end" gap="xs" p="sm" style={{ borderTop: "1px solid var(--line)" }}>
            <Button variant="default" size="xs" disabled={!before} onClick={() => setTrail(trail.slice(0, -1))}>
              {t("Newer entries")}
            </Button>
            <Button
              variant="default"
              size="xs"
              disabled={found.length <= PAGE || entries.isPlaceholderData}
              onClick={() => setTrail([...trail, found[PAGE - 1]?.id ?? 1])}
            >
              {t("Older entries")}
            </Button>
          </Group>
        </>
      )}
    </Loaded>
  );
}

/** The codes, which the API and the command line use, are the tooltips. */
function Entry({ entry, names }: { entry: Api["AuditEntry"]; names: Map<string, string> }) {
  const { at, user, tokenId, operation, subjects, sql, outcome, address } = entry;
  const told = [...new Set(subjects.map((each) => subjectText(each, names)))].join(", ");
  return (
    <Table.Tr>
      <Table.Td>
        <When at={at} exact />
      </Table.Td>
      <Table.Td>
        {user ?? "–"}
        {tokenId && (
          <Text size="xs" c="dimmed">
            {subjectText(`token:${tokenId}`, names)}
          </Text>
        )}
      </Table.Td>
      <Table.Td miw={170} className="prose" title={operation}>
        {OPERATIONS[operation] ?? t("Other request")}
      </Table.Td>
      <Table.Td miw={200} maw={420} className="prose">
        <Text size="xs" lineClamp={3} title={`${told}\n${subjects.join(", ")}`}>
          {told}
        </Text>
        {sql && (
          <Box component="details" fz="xs">
            <summary>{"SQL"}</summary>
            <Code block className="prose">
              {sql}
            </Code>
          </Box>
        )}
      </Table.Td>
      <Table.Td title={outcome}>
        <Badge color={COLORS[outcome] ?? "red"} miw="max-content">
          {OUTCOMES[outcome] ?? t("Error {{code}}", { code: outcome })}
        </Badge>
      </Table.Td>
      <Table.Td c="dimmed">{address === "local" ? t("The server's machine") : address}</Table.Td>
    </Table.Tr>
  );
}
