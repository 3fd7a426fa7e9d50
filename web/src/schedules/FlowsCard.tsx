import { Anchor, Avatar, Box, Divider, Group, Select, Stack, Text } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconPlus, IconTrash } from "@tabler/icons-react";
import { Link } from "react-router";

import { put } from "../api/editing";
import { type Resource, useChoices, useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { ContextField } from "../runs/ContextField";
import { Card } from "../ui/controls";
import { IconButton } from "../ui/IconButton";
import { Findings, under } from "../ui/remarks";
import type { Form } from "./useSchedule";

/** A Temporal flow has no context of its own to fall back on. */
export function stepOf({ id, body }: Resource<"flow">, asked?: string | null) {
  const context = asked || (body.load_type === "Temporal" ? "Temporal:Days:30" : undefined);
  return context ? { flow_etl_id: id, context } : { flow_etl_id: id };
}

export function FlowsCard({ body, edit, findings, readOnly }: Form) {
  const flows = useResourceMap("flow");
  const choices = useChoices("flow");
  const steps = body.flows ?? [];
  const move = (from: number, to: number) =>
    edit((draft) => draft.flows?.splice(to, 0, ...draft.flows.splice(from, 1)));
  return (
    <Card title={t("Flows")} about={t("They run in this order. If one fails, those that read its table are skipped.")}>
      {steps.map(({ flow_etl_id: id, context }, index) => {
        const flow = flows.get(id)?.body;
        return (
          <Stack key={`${index}:${id}`} gap="xs" role="group" aria-label={t("Step {{n}}", { n: index + 1 })}>
            <Group gap="sm" wrap="nowrap" align="flex-start">
              <Avatar size={24} mt={30}>
                {index + 1}
              </Avatar>
              <Anchor component={Link} to={`/flows/${id}`} size="sm" fw={600} w="24%" mt={32} className="prose">
                {flow?.nome ?? `flow:${id}`}
              </Anchor>
              <Box flex={1} miw={0}>
                {flow ? (
                  <ContextField
                    loadType={flow.load_type}
                    hasSweep={Boolean(flow.key_sweep)}
                    value={context ?? ""}
                    onChange={(to) => edit(({ flows }) => flows?.[index] && put(flows[index], "context", to))}
                  />
                ) : (
                  <Text size="sm" mt={32}>
                    {context}
                  </Text>
                )}
              </Box>
              {!readOnly && (
                <Group gap={0} wrap="nowrap" mt={28}>
                  <IconButton
                    label={t("Move up")}
                    icon={IconArrowUp}
                    disabled={index === 0}
                    onClick={() => move(index, index - 1)}
                  />
                  <IconButton
                    label={t("Move down")}
                    icon={IconArrowDown}
                    disabled={index === steps.length - 1}
                    onClick={() => move(index, index + 1)}
                  />
                  <IconButton
                    label={t("Take it out of the schedule")}
                    icon={IconTrash}
                    onClick={() => edit((draft) => draft.flows?.splice(index, 1))}
                  />
                </Group>
              )}
            </Group>
            <Findings findings={under(findings, ["flows", index])} />
            <Divider />
          </Stack>
        );
      })}
      {!readOnly && (
        <Select
          key={steps.length}
          aria-label={t("Add a flow")}
          placeholder={t("Add a flow")}
          leftSection={<IconPlus size={16} />}
          nothingFoundMessage={t("No flows")}
          maw={320}
          searchable
          limit={50}
          data={choices}
          value={null}
          onChange={(id) => {
            const flow = flows.get(Number(id));
            if (flow) edit((draft) => (draft.flows ??= []).push(stepOf(flow)));
          }}
        />
      )}
    </Card>
  );
}
