import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";

import { api, call } from "../api/client";
import { t } from "../i18n";
import { Failure } from "../ui/states";
import { type Run, useLaunch, useRehearsal } from "./calls";
import { Rehearsal } from "./Rehearsal";

export async function undoable(flowId: number) {
  return (await call(api.GET("/flows/{flow_id}/undoable", { params: { path: { flow_id: flowId } } }))).jobId;
}

/** An undo takes back the flow's last run, whichever that is by then; so this asks again before it starts one. */
export function UndoDialog({ run: { flowId, jobId }, onClose }: { run: Run; onClose: () => void }) {
  const rehearsal = useRehearsal();
  const launch = useLaunch(onClose);
  const { begin, ended } = rehearsal;
  useEffect(() => begin({ flowId, action: "undo" }), [begin, flowId]);
  const check = useMutation({
    mutationFn: async () => {
      const query = { flowId, writingOnly: true, status: ["queued" as const, "running" as const] };
      const ahead = await call(api.GET("/runs", { params: { query } }));
      return ahead[0]?.jobId ?? (await undoable(flowId));
    },
    onSuccess: (last) => last === jobId && launch.mutate({ flowId, action: "undo" }),
  });
  const last = check.data ?? ended?.undoes ?? jobId;
  return (
    <Modal opened onClose={onClose} title={t("Undo run #{{id}}", { id: jobId })} size={900}>
      <Stack>
        <Text size="sm" c="dimmed">
          {t("The rows and the cursor go back to how they were before this run. What other flows wrote since is kept.")}
        </Text>
        {last === jobId ? (
          <Rehearsal of={rehearsal} />
        ) : (
          <Text size="sm" role="alert">
            {t("An undo would now take back run #{{id}} instead. Open that run to undo it.", { id: last })}
          </Text>
        )}
        <Failure error={check.error ?? launch.error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose}>
            {t("Cancel")}
          </Button>
          <Button
            color="red"
            disabled={!ended?.success || last !== jobId}
            loading={check.isPending || launch.isPending}
            onClick={() => check.mutate()}
          >
            {t("Undo this run")}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
