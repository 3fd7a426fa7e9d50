import { Badge, Box, Group, Text, ThemeIcon } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck, IconX } from "@tabler/icons-react";

import { t } from "../i18n";
import { count, sentence } from "../ui/format";
import { When } from "../ui/When";
import { Aside, Card, Line, Lines, Name } from "./Card";
import type { Concern } from "./concerns";

export function Attention({ concerns }: { concerns: Concern[] }) {
  const calm = (
    <Group gap="xs" wrap="nowrap">
      <IconCircleCheck size={20} color="var(--mantine-color-green-text)" />
      {t("Nothing has failed, warned or fallen behind.")}
    </Group>
  );
  const badge = concerns[0] && <Badge color={concerns[0].grave ? "red" : "yellow"}>{count(concerns.length)}</Badge>;
  return (
    <Card title={t("Needs attention")} badge={badge}>
      <Lines items={concerns} first={6} none={calm}>
        {({ key, grave, name, what, why, to, at }) => (
          <Line key={key}>
            <ThemeIcon
              variant="light"
              radius="xl"
              color={grave ? "red" : "yellow"}
              mt={2}
              style={{ alignSelf: "start" }}
            >
              {grave ? <IconX size={16} /> : <IconAlertTriangle size={16} />}
            </ThemeIcon>
            <Box flex={1} miw={0}>
              <Group gap="xs" wrap="nowrap">
                <Name to={to}>{name}</Name>
                <Text size="sm" flex="none">
                  {what}
                </Text>
                <Aside>{at && <When at={at} />}</Aside>
              </Group>
              <Text size="xs" c="dimmed" lineClamp={2} title={why} style={{ overflowWrap: "anywhere" }}>
                {sentence(why)}
              </Text>
            </Box>
          </Line>
        )}
      </Lines>
    </Card>
  );
}
