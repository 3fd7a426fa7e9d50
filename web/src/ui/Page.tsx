import { Anchor, Box, Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconChevronLeft } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

interface Props {
  title: string;
  /** Beside the title, as a status. */
  badge?: ReactNode;
  about?: ReactNode;
  back?: { to: string; label: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badge, about, back, actions, children }: Props) {
  useDocumentTitle(`${title} · Comporta`);
  return (
    <Stack p={{ base: "sm", sm: "lg" }} maw={1500} mx="auto">
      <Group justify="space-between" align="flex-end" gap="xs">
        {/* The actions go below the text once it would be narrower than this. */}
        <Box flex={about || badge || back ? "1 1 20rem" : "1 1 auto"} miw={0}>
          {back && (
            <Anchor
              component={Link}
              to={back.to}
              size="sm"
              c="dimmed"
              display="inline-flex"
              style={{ alignItems: "center" }}
            >
              <IconChevronLeft size={14} />
              {back.label}
            </Anchor>
          )}
          <Group gap="2px 12px">
            <Title order={1} size="h3" fz={{ base: "h4", sm: "h3" }} className="prose">
              {title}
            </Title>
            {badge}
          </Group>
          {about && (
            <Text c="dimmed" size="sm" mt={2} component="div">
              {about}
            </Text>
          )}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}
