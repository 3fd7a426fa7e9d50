import { Button, Paper, SimpleGrid } from "@mantine/core";
import { IconPlus, IconServer } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, call } from "../api/client";
import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { AgentCard } from "./AgentCard";
import { AgentForm } from "./AgentForm";

export default function AgentsPage() {
  const health = useQuery({ queryKey: ["agents"], queryFn: () => call(api.GET("/agents")), refetchInterval: 3000 });
  // Held here, so that the form outlives the card of an agent that someone removes.
  const [form, setForm] = useState<{ stored?: Resource<"agent"> }>();
  const mayEdit = useMay("editor");
  return (
    <Page
      title={t("Agents")}
      about={t("An agent runs flows on a machine that reaches their sources.")}
      actions={
        mayEdit && (
          <Button leftSection={<IconPlus size={16} />} onClick={() => setForm({})}>
            {t("New agent")}
          </Button>
        )
      }
    >
      <Loaded query={health}>
        {(agents) =>
          agents.length ? (
            <SimpleGrid cols={{ base: 1, md: 2, xl: 3 }}>
              {agents.map((agent) => (
                <AgentCard key={agent.id} agent={agent} onEdit={(stored) => setForm({ stored })} />
              ))}
            </SimpleGrid>
          ) : (
            <Paper>
              <Empty icon={IconServer} title={t("No agents yet")}>
                {mayEdit ? t("No flow can run without one. Add an agent.") : t("Ask an editor to add one.")}
              </Empty>
            </Paper>
          )
        }
      </Loaded>
      {form && <AgentForm {...form} onClose={() => setForm(undefined)} />}
    </Page>
  );
}
