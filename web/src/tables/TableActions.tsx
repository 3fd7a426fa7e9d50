import { ActionIcon, Button, Menu } from "@mantine/core";
import {
  IconChevronDown,
  IconDots,
  IconDownload,
  IconEraser,
  IconSql,
  IconTool,
  IconTrash,
  IconUserX,
  IconX,
} from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { Link, useNavigate } from "react-router";

import { useRuleOwners } from "../access/rules";
import { refreshResources, type Resource } from "../api/resources";
import { EraseDialog } from "../erasure/EraseDialog";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { sayFailed } from "../ui/feedback";
import { SETTLED } from "../ui/LeaveWarning";
import { useAction } from "../ui/useAction";
import { download, FILE_TYPES, type FileType, maintain, remove, sqlPage, truncate, type View } from "./actions";
import { VerifyButton } from "./VerifyButton";

export function TableActions({ table, closed, ...view }: { table: Resource<"table">; closed: boolean } & View) {
  const mayEdit = useMay("editor");
  const isAdmin = useMay("admin");
  const [erasing, setErasing] = useState(false);
  const navigate = useNavigate();
  const work = useAction({ mutationFn: (action: () => Promise<unknown>) => action(), onError: sayFailed });
  async function removeAndLeave() {
    if (!(await remove(table))) return;
    await navigate("/tables", { state: SETTLED });
    await refreshResources();
  }
  if (closed) return null;
  return (
    <>
      <Button component={Link} to={sqlPage(table.id, view)} variant="default" leftSection={<IconSql size={16} />}>
        {t("Query in SQL")}
      </Button>
      {mayEdit && <VerifyButton id={table.id} />}
      <Export key={view.asUser} id={table.id} view={view} />
      {erasing && <EraseDialog table={table} onClose={() => setErasing(false)} />}
      {mayEdit && (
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
            {isAdmin && (
              <Menu.Item color="red" leftSection={<IconUserX size={16} />} onClick={() => setErasing(true)}>
                {t("Erase a person's rows")}
              </Menu.Item>
            )}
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

function Export({ id, view }: { id: number; view: View }) {
  const { asOf, asUser } = view;
  const ruled = useRuleOwners().has(id);
  const own = !useMay("editor") && ruled ? t("Every row that you may see") : t("Every row");
  const rows = asUser ? t("Only what {{name}} sees", { name: asUser }) : own;
  const stopper = useRef<AbortController>(null);
  useEffect(() => () => stopper.current?.abort(), []);
  const file = useAction({
    mutationFn: (type: FileType) => download(id, type, view, (stopper.current = new AbortController()).signal),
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
        <Menu.Label>{asOf ? t("{{rows}}, as of run {{run}}", { rows, run: asOf }) : rows}</Menu.Label>
        {FILE_TYPES.map(([type, label]) => (
          <Menu.Item key={type} onClick={() => file.mutate(type)}>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
