import { Anchor, Badge, Box, Group, Text, ThemeIcon } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck, IconX } from "@tabler/icons-react";
import { Link } from "react-router";

import { language, t } from "../i18n";
import { useMay } from "../shell/session";
import { count } from "../ui/format";
import { Message, plainMessage } from "../ui/Message";
import { When } from "../ui/When";
import { Aside, Card, Line, Lines, Name } from "./Card";
import { type Problem, problemPage, remedyLink } from "./problems";

/** Unless it is `known`, the problems are those of the server's last answer. */
export function Attention({ problems, known = true }: { problems: Problem[]; known?: boolean }) {
  const calm = (
    <Group gap="xs" wrap="nowrap">
      <IconCircleCheck size={20} color="var(--mantine-color-green-text)" />
      {t("Nothing has failed, warned or fallen behind.")}
    </Group>
  );
  const [gravest] = problems;
  const badge = gravest && <Badge color={gravest.needsPerson ? "red" : "yellow"}>{count(problems.length)}</Badge>;
  return (
    <Card title={t("Needs attention")} badge={badge}>
      <Lines items={problems} first={6} none={known ? calm : t("The server does not answer, so this is not known.")}>
        {(each) => <ProblemLine key={`${each.code} ${each.subjects[0]?.ref} ${each.remedy.command}`} problem={each} />}
      </Lines>
    </Card>
  );
}

function ProblemLine({ problem }: { problem: Problem }) {
  const { needsPerson, subjects, summary, warnings, days, since } = problem;
  const remedy = remedyLink(problem, useMay("editor"));
  const owed = days.map(({ first, last }) => `${day(first)} – ${day(last)}`).join(", ");
  return (
    <Line>
      <ThemeIcon
        variant="light"
        radius="xl"
        color={needsPerson ? "red" : "yellow"}
        mt={2}
        style={{ alignSelf: "start" }}
      >
        {needsPerson ? <IconX size={16} /> : <IconAlertTriangle size={16} />}
      </ThemeIcon>
      <Box flex={1} miw={0}>
        <Group gap="0 8px">
          {subjects[0] && <Name to={problemPage(problem)}>{subjects[0].nome}</Name>}
          <Text size="sm">{summary}</Text>
          {owed && (
            <Text size="xs" c="dimmed">
              {owed}
            </Text>
          )}
          {warnings.map((code) => (
            <Badge key={code} color="gray" ff="monospace">
              {code}
            </Badge>
          ))}
          <Aside>{since && <When at={since} />}</Aside>
        </Group>
        <Group gap="xs" wrap="nowrap" align="start">
          <Text
            size="xs"
            c="dimmed"
            flex={1}
            lineClamp={2}
            title={plainMessage(problem, "detail")}
            style={{ overflowWrap: "anywhere" }}
          >
            <Message of={problem} field="detail" links="none" />
          </Text>
          {remedy && (
            <Anchor component={Link} to={remedy[0]} size="xs" fw={500} flex="none">
              {remedy[1]}
            </Anchor>
          )}
        </Group>
      </Box>
    </Line>
  );
}

function day(text: string) {
  return new Date(text).toLocaleDateString(language, { timeZone: "UTC", dateStyle: "medium" });
}
