import { Anchor, Badge, Box, Divider, Group, Paper, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { IconPlayerPause, IconPlugConnected, IconPlugOff } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Api } from "../api/client";
import { type Resource, useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { Fact } from "../ui/controls";
import { unnamed } from "../ui/remedies";
import { When } from "../ui/When";
import { AgentActions } from "./AgentActions";

type Agent = Api["AgentHealth"];

function standing({ ativo, online }: Agent) {
  if (!ativo) return { label: t("Inactive"), color: "gray", icon: <IconPlayerPause size={12} /> };
  if (online) return { label: t("Online"), color: "green", icon: <IconPlugConnected size={12} /> };
  return { label: t("Offline"), color: "red", icon: <IconPlugOff size={12} /> };
}

function advice({ ativo, online, builtIn, hasToken }: Agent) {
  if (!ativo) return t("It is given no jobs until it is activated.");
  if (builtIn && online) return t("The server itself runs its jobs. To move it to another machine, issue a token.");
  if (online) return null;
  return hasToken
    ? t("Start it on its machine, with 'comporta agent start' and its token.")
    : t("It has no token. An admin issues one, and starts the agent with it.");
}

export function AgentCard({ agent, onEdit }: { agent: Agent; onEdit: (stored: Resource<"agent">) => void }) {
  const stored = useResourceMap("agent").get(agent.id);
  const flows = useResourceMap("flow");
  const mayEdit = useMay("editor");
  const { label, color, icon } = standing(agent);
  const { running = [], kinds = [] } = agent;
  return (
    <Paper p="md" component="section" aria-label={agent.nome}>
      <Stack gap="sm">
        <Group justify="space-between" wrap="nowrap" align="flex-start">
          <Box miw={0}>
            <Group gap="xs">
              <Title order={2} size="h5" className="prose">
                {agent.nome}
              </Title>
              <Badge color={color} leftSection={icon}>
                {label}
              </Badge>
              {agent.builtIn && <Badge color="gray">{t("Built-in")}</Badge>}
            </Group>
            <Text size="sm" c="dimmed" className="prose">
              {stored?.body.descricao}
            </Text>
          </Box>
          {mayEdit && stored && <AgentActions agent={agent} stored={stored} onEdit={() => onEdit(stored)} />}
        </Group>
        <SimpleGrid component="dl" m={0} cols={3} spacing="xs">
          <Fact label={t("Machine")}>{agent.host}</Fact>
          <Fact label={t("System")}>{agent.os}</Fact>
          <Fact label={t("Protocol")}>{agent.version}</Fact>
          <Fact label={t("Last seen")}>
            <When at={agent.lastSeenWhen} />
          </Fact>
          <Fact label={t("Running")}>{running.length}</Fact>
          <Fact label={t("Queued")}>{agent.waiting}</Fact>
        </SimpleGrid>
        {running.map(({ kind, jobId, flowId, startedWhen }, index) => {
          const name =
            flows.get(flowId ?? 0)?.body.nome ?? (flowId ? unnamed(["flow", flowId]) : t("A query on a source"));
          return (
            <Group key={index} justify="space-between" fz="sm" title={kind}>
              {jobId ? (
                <Anchor component={Link} to={`/runs/${jobId}`} inherit>
                  {name}
                </Anchor>
              ) : (
                name
              )}
              <When at={startedWhen} />
            </Group>
          );
        })}
        <Divider />
        {advice(agent) && (
          <Text size="sm" c="dimmed">
            {advice(agent)}
          </Text>
        )}
        {kinds.length > 0 && (
          <Box component="details" fz="sm">
            <summary>{t("Runs {{n}} kinds of node", { n: kinds.length })}</summary>
            <Text size="xs" c="dimmed" mt={4}>
              {kinds.join(", ")}
            </Text>
          </Box>
        )}
      </Stack>
    </Paper>
  );
}
