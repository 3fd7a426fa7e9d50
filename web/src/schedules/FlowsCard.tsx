import { Anchor, Avatar, Box, Divider, Group, NumberInput, Select, Stack, Text } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconPlus, IconTag, IconTrash } from "@tabler/icons-react";
import { Link } from "react-router";

import { put } from "../api/editing";
import { useChoices, useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { ContextField } from "../runs/ContextField";
import { Card } from "../ui/controls";
import { IconButton } from "../ui/IconButton";
import { usePhone } from "../ui/phone";
import { Findings, under } from "../ui/remarks";
import { unnamed } from "../ui/remedies";
import { useListedFlows } from "./calls";
import { stepOf } from "./entries";
import { TaggedFlows } from "./TaggedFlows";
import type { Form } from "./useSchedule";

export function FlowsCard({ body, edit, findings, readOnly }: Form) {
  const flows = useResourceMap("flow");
  const choices = useChoices("flow");
  const steps = body.flows ?? [];
  const listed = useListedFlows(steps);
  const tags = [...new Set([...flows.values()].flatMap((flow) => flow.body.tags ?? []))].filter(Boolean).sort();
  const move = (from: number, to: number) =>
    edit((draft) => draft.flows?.splice(to, 0, ...draft.flows.splice(from, 1)));
  const phone = usePhone();
  return (
    <Card
      title={t("Flows")}
      about={t("Each runs after those that feed it. If one fails, those that read its table are skipped.")}
    >
      {steps.map((entry, index) => {
        const { flow_etl_id: id, tag, context } = entry;
        const flow = flows.get(Number(id))?.body;
        return (
          <Stack key={`${index}:${id ?? tag}`} gap="xs" role="group" aria-label={t("Step {{n}}", { n: index + 1 })}>
            <Group gap="sm" wrap={phone ? "wrap" : "nowrap"} align={phone ? "center" : "flex-start"}>
              <Avatar size={24} mt={{ sm: 30 }}>
                {index + 1}
              </Avatar>
              <Anchor
                component={Link}
                to={id ? `/flows/${id}` : `/flows?tag=${encodeURIComponent(tag ?? "")}`}
                size="sm"
                fw={600}
                flex={{ base: 1, sm: "0 1 24%" }}
                mt={{ sm: 32 }}
                className="prose"
              >
                {id ? (flow?.nome ?? unnamed(["flow", id])) : t("Tag {{tag}}", { tag: tag ?? "" })}
              </Anchor>
              <Box flex={{ base: "1 1 100%", sm: 1 }} miw={0} style={{ order: Number(phone) }}>
                {flow || !id ? (
                  <ContextField
                    loadType={flow?.load_type}
                    hasSweep={Boolean(flow?.key_sweep)}
                    value={context ?? ""}
                    onChange={(to) => edit(({ flows }) => flows?.[index] && put(flows[index], "context", to))}
                  />
                ) : (
                  <Text size="sm" mt={{ sm: 32 }}>
                    {context}
                  </Text>
                )}
              </Box>
              {!readOnly && (
                <Group gap={0} wrap="nowrap" mt={{ sm: 28 }}>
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
            {!id && (
              <Box pl={{ sm: 36 }}>
                <TaggedFlows
                  entry={entry}
                  taken={listed?.filter((each) => each.entry === index && each.tag === tag)}
                  onLeaveOut={(ids) => edit(({ flows }) => flows?.[index] && put(flows[index], "except", ids))}
                />
              </Box>
            )}
            <Findings findings={under(findings, ["flows", index])} />
            <Divider />
          </Stack>
        );
      })}
      {!readOnly && (
        <Group key={steps.length} gap="sm">
          <Select
            aria-label={t("Add a flow")}
            placeholder={t("Add a flow")}
            leftSection={<IconPlus size={16} />}
            nothingFoundMessage={t("No flows")}
            flex="0 1 280px"
            searchable
            limit={50}
            data={choices}
            value={null}
            onChange={(id) => {
              const flow = flows.get(Number(id));
              if (flow) edit((draft) => (draft.flows ??= []).push(stepOf(flow)));
            }}
          />
          <Select
            aria-label={t("Add a tag's flows")}
            placeholder={t("Add a tag's flows")}
            leftSection={<IconTag size={16} />}
            nothingFoundMessage={t("No flow has such a tag")}
            flex="0 1 280px"
            searchable
            limit={50}
            data={tags}
            value={null}
            onChange={(tag) => tag && edit((draft) => (draft.flows ??= []).push({ tag }))}
          />
        </Group>
      )}
      <NumberInput
        label={t("Flows at a time")}
        description={t("If empty, the steps run in this order, and a tag's flows 4 at a time.")}
        min={1}
        max={16}
        allowDecimal={false}
        styles={{ wrapper: { maxWidth: 110 } }}
        value={body.parallel ?? ""}
        onChange={(n) => edit((draft) => put(draft, "parallel", Number(n) || null))}
      />
      <Findings findings={under(findings, ["parallel"])} />
    </Card>
  );
}
