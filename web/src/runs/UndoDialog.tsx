import { Modal, Stack, Text } from "@mantine/core";
import { useEffect } from "react";

import { api, call } from "../api/client";
import { t } from "../i18n";
import { DialogButtons } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { type Run, useLaunch, useRehearsal } from "./calls";
import { Rehearsal } from "./Rehearsal";

export async function undoable(flowId: number) {
  return (await call(api.GET("/flows/{flow_id}/undoable", { params: { path: { flow_id: flowId } } }))).jobId;
}

export function UndoDialog({ run: { flowId, jobId }, onClose }: { run: Run; onClose: () => void }) {
  const rehearsal = useRehearsal();
  const launch = useLaunch(onClose);
  const { begin, ended } = rehearsal;
  useEffect(() => begin({ flowId, action: "undo", undoes: jobId }), [begin, flowId, jobId]);
  return (
    <Modal opened onClose={onClose} title={t("Undo run #{{id}}", { id: jobId })} size={900}>
      <Stack>
        <Text size="sm" c="dimmed">
          {t("The rows and the cursor go back to how they were before this run. What other flows wrote since is kept.")}
        </Text>
        <Rehearsal of={rehearsal} />
        <Failure error={launch.error} />
        <DialogButtons
          verb={t("Undo this run")}
          color="red"
          busy={launch.isPending}
          blocked={!ended?.success}
          onPress={() => launch.mutate({ flowId, action: "undo", undoes: jobId })}
          onClose={onClose}
        />
      </Stack>
    </Modal>
  );
}
