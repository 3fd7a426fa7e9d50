import { Fieldset, MultiSelect, Select, SimpleGrid, Stack, TagsInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { api, call } from "../../api/client";
import { put } from "../../api/editing";
import { useChoices, useResources } from "../../api/resources";
import { t } from "../../i18n";
import { Card } from "../../ui/controls";
import { Findings, under } from "../../ui/remarks";
import { useUsers } from "../../users/calls";
import { useEditor } from "../store";
import { FlowVariables } from "./FlowVariables";

/** The flow's variables, agent, tags, owners and accepted warnings. */
export function FlowSettings() {
  const { body, saved, edit, findings, readOnly } = useEditor((state) => state);
  const agents = useChoices("agent");
  const flows = useResources("flow").data;
  const users = useUsers().data;
  const tags = [...new Set(flows?.flatMap((flow) => flow.body.tags ?? []))].sort();
  const owners = body.owners ?? [];
  const people = new Map([
    ...owners.map(({ userId }) => [String(userId), `user:${userId}`] as const),
    ...(users ?? []).map(({ id, name }) => [String(id), name] as const),
  ]);
  const warned = useQuery({
    queryKey: ["runs", "warnings", saved.id],
    async queryFn() {
      const runs = await call(api.GET("/runs", { params: { query: { flowId: saved.id } } }));
      return [...new Set(runs.flatMap((run) => run.warnings?.map(({ code }) => code) ?? []))];
    },
  });
  return (
    <Fieldset variant="unstyled" disabled={readOnly} miw={0}>
      <Stack maw={960} mx="auto">
        <FlowVariables />
        <Card title={t("Running it")}>
          <SimpleGrid cols={2}>
            <Select
              label={t("Agent")}
              description={t("The machine that reads the sources.")}
              placeholder={t("The first active one")}
              clearable={!readOnly}
              data={agents}
              value={body.tokenId ? String(body.tokenId) : null}
              onChange={(id) => edit((draft) => put(draft, "tokenId", Number(id) || null))}
            />
            <TagsInput
              label={t("Accepted warnings")}
              description={t("Codes of doubts and notices that leave a run green.")}
              placeholder={body.accept_warnings?.length ? undefined : t("None")}
              data={warned.data}
              value={body.accept_warnings ?? []}
              onChange={(codes) => edit((draft) => put(draft, "accept_warnings", codes))}
            />
          </SimpleGrid>
          <Findings findings={[...under(findings, ["tokenId"]), ...under(findings, ["accept_warnings"])]} />
        </Card>
        <Card title={t("Finding and sharing it")}>
          <SimpleGrid cols={2}>
            <TagsInput
              label={t("Tags")}
              description={t("For finding flows, and running them together.")}
              data={tags}
              limit={30}
              value={body.tags ?? []}
              onChange={(chosen) => edit((draft) => put(draft, "tags", chosen))}
            />
            <MultiSelect
              label={t("Owners")}
              description={t("They see it as a draft, as its maker and the admins do.")}
              searchable
              data={[...people].map(([value, label]) => ({ value, label }))}
              value={owners.map(({ userId }) => String(userId))}
              onChange={(ids) => {
                const chosen = ids.map((id) => owners.find((each) => String(each.userId) === id) ?? { userId: +id });
                edit((draft) => put(draft, "owners", chosen));
              }}
            />
          </SimpleGrid>
          <Findings findings={[...under(findings, ["tags"]), ...under(findings, ["owners"])]} />
        </Card>
      </Stack>
    </Fieldset>
  );
}
