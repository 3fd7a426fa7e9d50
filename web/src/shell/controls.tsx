/** The small parts that the pages of settings share. */
import { ActionIcon, Box, Button, Group, Menu, Paper, Stack, Text, TextInput, Title, Tooltip } from "@mantine/core";
import { type Icon, IconDots, IconPlus, IconSearch } from "@tabler/icons-react";
import type { ReactNode } from "react";

import { t } from "../i18n";

export function Card(props: { title: string; about?: string; action?: ReactNode; children: ReactNode }) {
  return (
    <Paper p="md" component="section" aria-label={props.title}>
      <Stack gap="sm">
        <Group justify="space-between" align="flex-start" wrap="nowrap">
          <Box>
            <Title order={2} size="h5">
              {props.title}
            </Title>
            {props.about && (
              <Text size="sm" c="dimmed">
                {props.about}
              </Text>
            )}
          </Box>
          {props.action}
        </Group>
        {props.children}
      </Stack>
    </Paper>
  );
}

export function IconButton(props: { label: string; icon: Icon; disabled?: boolean; onClick: () => unknown }) {
  return (
    <Tooltip label={props.label}>
      <ActionIcon
        variant="subtle"
        color="gray"
        bg={props.disabled ? "transparent" : undefined}
        aria-label={props.label}
        disabled={props.disabled}
        onClick={props.onClick}
      >
        <props.icon size={16} />
      </ActionIcon>
    </Tooltip>
  );
}

export function AddButton({ children, onClick }: { children: string; onClick: () => void }) {
  return (
    <Button variant="default" size="xs" flex="none" leftSection={<IconPlus size={14} />} onClick={onClick}>
      {children}
    </Button>
  );
}

export function ActionsMenu({ of, children }: { of: string; children: ReactNode }) {
  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" aria-label={t("Actions for {{name}}", { name: of })}>
          <IconDots size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>{children}</Menu.Dropdown>
    </Menu>
  );
}

export function SearchField({ value, onChange }: { value: string; onChange: (value: string) => void }) {
  return (
    <TextInput
      type="search"
      aria-label={t("Search")}
      placeholder={t("Search")}
      leftSection={<IconSearch size={16} />}
      w={320}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
