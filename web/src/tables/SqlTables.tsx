import { ActionIcon, Box, Group, NavLink, Paper, Text } from "@mantine/core";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { memo, useState } from "react";

import { t } from "../i18n";
import { SearchField } from "../ui/controls";
import { matcher } from "../ui/filters";
import { count, folded } from "../ui/format";
import { Loaded } from "../ui/states";
import { isClosed, storedQuery } from "./queries";
import { firstQuery, quoted, type SqlTable } from "./sqlNames";

const MOST = 100;

/** Puts a name at the cursor or, if nothing is written yet, a whole query. */
type Insert = (name: string, whole?: string) => void;

function Note({ children }: { children: string }) {
  return (
    <Text size="xs" c="dimmed" p="xs">
      {children}
    </Text>
  );
}

export const SqlTables = memo(function SqlTables({ tables, onInsert }: { tables: SqlTable[]; onInsert: Insert }) {
  const [search, setSearch] = useState("");
  const [open, setOpen] = useState<number>();
  const matches = matcher(search);
  const found = tables.filter(({ nome }) => matches(folded(nome)));
  return (
    <Paper component="aside" aria-label={t("Tables")} w={250} flex="none" p={6}>
      <SearchField size="xs" m={4} placeholder={t("Tables")} value={search} onChange={setSearch} />
      <Box mah={{ base: 130, sm: "calc(100dvh - 180px)" }} p={2} style={{ overflow: "auto" }}>
        {found.slice(0, MOST).map((table) => (
          <div key={table.id}>
            <Group gap={0} wrap="nowrap">
              <ActionIcon
                variant="subtle"
                color="gray"
                aria-label={t("Columns of {{name}}", { name: table.nome })}
                aria-expanded={open === table.id}
                onClick={() => setOpen(open === table.id ? undefined : table.id)}
              >
                {open === table.id ? <IconChevronDown size={16} /> : <IconChevronRight size={16} />}
              </ActionIcon>
              <NavLink
                component="button"
                label={table.nome}
                title={table.sql}
                noWrap
                miw={0}
                px={6}
                py={3}
                bdrs="sm"
                onClick={() => onInsert(table.sql, firstQuery(table))}
              />
            </Group>
            {open === table.id && <ColumnNames id={table.id} onInsert={onInsert} />}
          </div>
        ))}
        {found.length > MOST && (
          <Note>{t("{{left}} more. Search to find them.", { left: count(found.length - MOST) })}</Note>
        )}
        {!found.length && (
          <Note>
            {tables.length ? t("Try other words, or fewer.") : t("Tables appear here once a flow has one to load.")}
          </Note>
        )}
      </Box>
    </Paper>
  );
});

function ColumnNames({ id, onInsert }: { id: number; onInsert: Insert }) {
  return (
    <Box pl={28} pb={4}>
      <Loaded query={useQuery(storedQuery(id))}>
        {(stored) =>
          stored.columns.length ? (
            stored.columns.map(({ name, type }) => (
              <NavLink
                key={name}
                component="button"
                label={name}
                title={`${name} ${type}`}
                rightSection={
                  <Text fz={11} c="dimmed">
                    {type.replace(/[(_].*/, "")}
                  </Text>
                }
                styles={{ label: { fontSize: 12, fontFamily: "var(--mantine-font-family-monospace)" } }}
                noWrap
                px={6}
                py={0}
                bdrs="sm"
                onClick={() => onInsert(quoted(name))}
              />
            ))
          ) : (
            <Note>{isClosed(stored) ? t("This table is closed to you") : t("Run its flow to bring rows.")}</Note>
          )
        }
      </Loaded>
    </Box>
  );
}
