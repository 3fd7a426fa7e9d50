/** The small parts that pages share. */
import {
  ActionIcon,
  Box,
  Button,
  Group,
  Menu,
  Paper,
  Stack,
  Text,
  TextInput,
  type TextInputProps,
  Title,
} from "@mantine/core";
import { IconDots, IconPlus, IconSearch } from "@tabler/icons-react";
import type { ReactNode, Ref } from "react";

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

/** Inside a `dl`. */
export function Fact({ label, children }: { label: string; children: ReactNode }) {
  return (
    <Box maw="100%">
      <Text component="dt" size="xs" c="dimmed">
        {label}
      </Text>
      <Text component="dd" size="sm" fw={500} m={0} className="prose">
        {children ?? "–"}
      </Text>
    </Box>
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

interface SearchProps extends Omit<TextInputProps, "label" | "onChange"> {
  label?: string;
  ref?: Ref<HTMLInputElement>;
  onChange: (value: string) => void;
}

export function SearchField({ label = t("Search"), onChange, ...rest }: SearchProps) {
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={rest.size === "xs" ? 14 : 16} />}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}
