import { Menu, SegmentedControl } from "@mantine/core";
import { IconKey, IconKeyOff, IconPencil, IconPower, IconTrash } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Api, call } from "../api/client";
import { latest, refreshResources, removeResource, type Resource, saveResources } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { ActionsMenu } from "../ui/controls";
import { confirmed, removeAsking, sayFailed } from "../ui/feedback";
import { Copyable, ShownOnce } from "../ui/ShownOnce";
import { refreshAgents } from "./AgentForm";
import { useAction } from "../ui/useAction";

interface Props {
  agent: Api["AgentHealth"];
  stored: Resource<"agent">;
  onEdit: () => void;
}

export function AgentActions({ agent, stored, onEdit }: Props) {
  const [token, setToken] = useState<string>();
  const admin = useMay("admin");
  const name = agent.nome;
  const params = { path: { agent_id: agent.id } };
  const { mutate: act } = useAction({
    mutationFn: (action: () => Promise<void>) => action(),
    onSettled: () => Promise.all([refreshAgents(), refreshResources()]),
    onError: sayFailed,
  });

  async function issue() {
    const consequence = agent.hasToken
      ? t("Its present token stops working, so the agent must be started again with the new one.")
      : t("The server will stop running its jobs, for good. They will wait until you start the agent with the token.");
    const harmless = !agent.hasToken && !agent.builtIn;
    if (harmless || (await confirmed(t("Issue a token for {{name}}?", { name }), consequence, t("Issue a token"))))
      setToken((await call(api.POST("/agents/{agent_id}/token", { params }))).token);
  }
  async function revoke() {
    const consequence = t("The agent is shut out at once, and its jobs wait until it has a new token.");
    if (await confirmed(t("Revoke the token of {{name}}?", { name }), consequence, t("Revoke")))
      await call(api.DELETE("/agents/{agent_id}/token", { params }));
  }
  async function toggle() {
    const consequence = t("It is given no jobs until it is activated.");
    if (agent.ativo && !(await confirmed(t("Deactivate {{name}}?", { name }), consequence, t("Deactivate")))) return;
    const { id, body, version } = (await latest("agent", agent.id)) ?? stored;
    await saveResources([{ kind: "agent", id, body: { ...body, ativo: !agent.ativo }, version }]);
  }
  async function remove() {
    const consequence = t("Its token stops working. The rows that it loaded stay.");
    await removeAsking(name, consequence, (force) => removeResource("agent", agent.id, force));
  }

  return (
    <>
      <ActionsMenu of={name}>
        <Menu.Item leftSection={<IconPencil size={16} />} onClick={onEdit}>
          {t("Edit")}
        </Menu.Item>
        {admin && (
          <Menu.Item leftSection={<IconKey size={16} />} onClick={() => act(issue)}>
            {t("Issue a token")}
          </Menu.Item>
        )}
        {admin && agent.hasToken && (
          <Menu.Item leftSection={<IconKeyOff size={16} />} onClick={() => act(revoke)}>
            {t("Revoke the token")}
          </Menu.Item>
        )}
        <Menu.Item leftSection={<IconPower size={16} />} onClick={() => act(toggle)}>
          {agent.ativo ? t("Deactivate") : t("Activate")}
        </Menu.Item>
        <Menu.Divider />
        <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={() => act(remove)}>
          {t("Remove")}
        </Menu.Item>
      </ActionsMenu>
      {token && (
        <ShownOnce title={t("Token of {{name}}", { name })} token={token} onClose={() => setToken(undefined)}>
          <StartCommand token={token} />
        </ShownOnce>
      )}
    </>
  );
}

/** The token goes in the environment: other users of a machine can see a command's arguments. */
function StartCommand({ token }: { token: string }) {
  const [shell, setShell] = useState("Linux, macOS");
  const setting = shell === "PowerShell" ? `$env:COMPORTA_AGENT_TOKEN="${token}";` : `COMPORTA_AGENT_TOKEN=${token}`;
  return (
    <>
      <Copyable
        label={t("Command")}
        about={t("Run it on the agent's machine, with Comporta installed.")}
        text={`${setting} comporta agent start --server ${location.origin}`}
      />
      <SegmentedControl
        size="xs"
        w="fit-content"
        aria-label={t("System")}
        data={["Linux, macOS", "PowerShell"]}
        value={shell}
        onChange={setShell}
      />
    </>
  );
}
