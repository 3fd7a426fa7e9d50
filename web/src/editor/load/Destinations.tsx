import { Anchor, Badge, Box, Button, Group, Text } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import { tableIdsOf, uniqueKey } from "../../api/bodies";
import { useResourceMap } from "../../api/resources";
import { t } from "../../i18n";
import { useEditor } from "../store";
import { KeyDialog } from "./KeyDialog";

export function Destinations() {
  const { body, readOnly } = useEditor((state) => state);
  const all = useResourceMap("table");
  const tables = [...new Set(tableIdsOf(body))].flatMap((id) => all.get(id) ?? []);
  const [editing, setEditing] = useState<number>();
  const edited = all.get(editing ?? 0);
  if (!tables.length)
    return (
      <Text size="sm" c="dimmed">
        {t("The flow loads no table yet. On the canvas, open its last node to choose or create one.")}
      </Text>
    );
  return (
    <>
      {tables.map(({ id, body: table }) => (
        <Group key={id} wrap="nowrap" justify="space-between">
          <Box miw={0}>
            <Group gap="xs">
              <Anchor component={Link} to={`/tables/${id}`} size="sm" fw={600} className="prose">
                {table.nome}
              </Anchor>
              {table.table_type === "datalake" && <Badge color="gray">{t("Datalake")}</Badge>}
            </Group>
            <Text size="xs" c="dimmed" className="prose">
              {uniqueKey(table).length
                ? t("Unique key: {{columns}}", { columns: uniqueKey(table).join(", ") })
                : t("No unique key: rows may repeat")}
            </Text>
          </Box>
          {!readOnly && (
            <Button
              size="xs"
              flex="none"
              variant="default"
              leftSection={<IconKey size={16} />}
              onClick={() => setEditing(id)}
            >
              {t("Edit the key")}
            </Button>
          )}
        </Group>
      ))}
      {edited && <KeyDialog latest={edited} onClose={() => setEditing(undefined)} />}
    </>
  );
}
