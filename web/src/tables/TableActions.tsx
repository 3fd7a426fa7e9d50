import { ActionIcon, Button, Menu } from "@mantine/core";
import {
  IconChevronDown,
  IconDots,
  IconDownload,
  IconEraser,
  IconSql,
  IconTool,
  IconTrash,
  IconX,
} from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { Link, useNavigate } from "react-router";

import { refreshResources, type Resource } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { sayFailed } from "../ui/feedback";
import { SETTLED } from "../ui/LeaveWarning";
import { download, type FileType, maintain, remove, truncate } from "./actions";

const FILES: [FileType, string][] = [
  ["xlsx", t("Excel workbook")],
  ["csv", t("CSV")],
  ["csv-br", t("CSV for Brazilian Excel")],
  ["parquet", t("Parquet")],
];

export function TableActions({ table, asOf }: { table: Resource<"table">; asOf?: number }) {
  const navigate = useNavigate();
  const work = useMutation({ mutationFn: (action: () => Promise<unknown>) => action(), onError: sayFailed });
  async function removeAndLeave() {
    if (!(await remove(table))) return;
    await navigate("/tables", { state: SETTLED });
    await refreshResources();
  }
  return (
    <>
      <Button component={Link} to={`/sql?table=${table.id}`} variant="default" leftSection={<IconSql size={16} />}>
        {t("Query in SQL")}
      </Button>
      <Export id={table.id} asOf={asOf} />
      {useMay("editor") && (
        <Menu position="bottom-end" shadow="md">
          <Menu.Target>
            <ActionIcon variant="default" size={36} aria-label={t("More actions")} loading={work.isPending}>
              <IconDots size={18} />
            </ActionIcon>
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Item leftSection={<IconTool size={16} />} onClick={() => work.mutate(() => maintain(table))}>
              {t("Compact and clean up files")}
            </Menu.Item>
            <Menu.Divider />
            <Menu.Item
              color="red"
              leftSection={<IconEraser size={16} />}
              onClick={() => work.mutate(() => truncate(table))}
            >
              {t("Empty the table")}
            </Menu.Item>
            <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={() => work.mutate(removeAndLeave)}>
              {t("Remove")}
            </Menu.Item>
          </Menu.Dropdown>
        </Menu>
      )}
    </>
  );
}

function Export({ id, asOf }: { id: number; asOf?: number }) {
  const stopper = useRef<AbortController>(null);
  useEffect(() => () => stopper.current?.abort(), []);
  const file = useMutation({
    mutationFn: (type: FileType) => download(id, type, asOf, (stopper.current = new AbortController()).signal),
    onError: (error) => error.name === "AbortError" || sayFailed(error),
  });
  if (file.isPending) {
    return (
      <Button variant="default" leftSection={<IconX size={16} />} onClick={() => stopper.current?.abort()}>
        {t("Stop exporting…")}
      </Button>
    );
  }
  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>
        <Button variant="default" leftSection={<IconDownload size={16} />} rightSection={<IconChevronDown size={14} />}>
          {t("Export")}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{asOf ? t("Every row, as of run {{run}}", { run: asOf }) : t("Every row")}</Menu.Label>
        {FILES.map(([type, label]) => (
          <Menu.Item key={type} onClick={() => file.mutate(type)}>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
