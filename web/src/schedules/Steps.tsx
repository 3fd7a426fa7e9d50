/** The flows of a firing or of a batch, and stopping them. */
import { Anchor, Badge, Button, Group, Text } from "@mantine/core";
import { Link } from "react-router";

import { api, type Api, call } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { Caveats } from "../runs/Caveats";
import { contextText } from "../runs/contexts";
import { useMay } from "../shell/session";
import { confirmed, sayFailed } from "../ui/feedback";
import type { Marked } from "../ui/marks";
import { Message, plainMessage } from "../ui/Message";
import { type Origin, unnamed } from "../ui/remedies";
import { StatusBadge } from "../ui/StatusBadge";
import { useAction } from "../ui/useAction";
import { refreshSchedules } from "./calls";

export const goesOn = ({ status }: Api["Firing"]) => status === "queued" || status === "running";

export function Steps({ steps }: { steps: Api["Step"][] }) {
  const flows = useResourceMap("flow");
  return steps.map((step, index) => {
    const { flowId, jobId, status, context, warnings } = step;
    const name = flows.get(flowId)?.body.nome ?? unnamed(["flow", flowId]);
    return (
      <div key={index}>
        <Group justify="space-between" gap="xs" wrap="nowrap">
          <Text size="sm" truncate title={context ? contextText(context) : undefined} mr="auto">
            {jobId ? (
              <Anchor component={Link} to={`/runs/${jobId}`}>
                {name}
              </Anchor>
            ) : (
              name
            )}
          </Text>
          <Caveats of={step} />
          {status === "pending" || status === "skipped" ? (
            <Badge color="gray">{status === "pending" ? t("Pending") : t("Skipped")}</Badge>
          ) : (
            <StatusBadge status={status} />
          )}
        </Group>
        {status !== "succeeded" && <Said of={warnings[0] ?? step} from={{ flowId }} />}
      </div>
    );
  });
}

export function StopButton({ firing }: { firing: Api["Firing"] }) {
  const mayEdit = useMay("editor");
  const [question, verb] = firing.scheduleId
    ? [t("Stop this firing?"), t("Stop the firing")]
    : [t("Stop these flows?"), t("Stop them")];
  const cancel = useAction({
    async mutationFn() {
      const consequence = t("The run that is under way stops, and the flows after it are skipped.");
      if (await confirmed(question, consequence, verb))
        await call(api.POST("/firings/{firing_id}/cancel", { params: { path: { firing_id: firing.id } } }));
    },
    onSuccess: refreshSchedules,
    onError: sayFailed,
  });
  if (!mayEdit || !goesOn(firing)) return null;
  return (
    <Button variant="default" size="xs" onClick={() => cancel.mutate()}>
      {verb}
    </Button>
  );
}

export function Said({ of, from }: { of: Marked<"message">; from?: Origin }) {
  return (
    <Text size="xs" c="dimmed" className="prose" lineClamp={4} title={plainMessage(of)}>
      <Message of={of} from={from} />
    </Text>
  );
}
