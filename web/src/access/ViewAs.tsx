/** An admin's look at tables as another user. The user's name lives in the address. */
import { Alert, Button, Group, Select, Text } from "@mantine/core";
import { IconEye } from "@tabler/icons-react";

import { t } from "../i18n";
import { useMay } from "../shell/session";
import { byName, useFilters } from "../ui/filters";
import { useUsers } from "../users/calls";

export function useViewAs() {
  const [filters, change] = useFilters();
  const isAdmin = useMay("admin");
  return [(isAdmin && filters.get("asUser")) || undefined, (asUser: string) => change({ asUser })] as const;
}

/** An address that keeps the view. */
export function viewedAs(path: string, asUser: string | undefined) {
  return asUser ? `${path}&${new URLSearchParams({ asUser })}` : path;
}

/** Nothing, but for an admin. */
export function ViewAsField() {
  return useMay("admin") && <ViewerSelect />;
}

function ViewerSelect() {
  const [asUser, viewAs] = useViewAs();
  const viewers = useUsers().data?.flatMap(({ name, role }) => (role === "viewer" ? name : [])) ?? [];
  return (
    <Select
      aria-label={t("View as this user")}
      placeholder={t("View as this user")}
      size="xs"
      w={220}
      leftSection={<IconEye size={16} />}
      searchable
      nothingFoundMessage={t("No viewer was found. Rules bind only viewers.")}
      data={[...new Set([...viewers, ...(asUser ? [asUser] : [])])].sort(byName)}
      value={asUser ?? null}
      onChange={(name) => viewAs(name ?? "")}
    />
  );
}

/** It stays in sight as the page scrolls. */
export function ViewAsBanner({ children }: { children: string }) {
  const [asUser, viewAs] = useViewAs();
  if (!asUser) return null;
  return (
    <Alert variant="filled" color="grape.8" icon={<IconEye />} py="xs" pos="sticky" top={8} style={{ zIndex: 6 }}>
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm" className="prose">
          <b>{t("You are viewing as {{name}}.", { name: asUser })}</b> {children}
        </Text>
        <Button size="compact-xs" variant="default" flex="none" onClick={() => viewAs("")}>
          {t("Back to my own view")}
        </Button>
      </Group>
    </Alert>
  );
}
