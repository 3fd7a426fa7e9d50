import { Modal, Stack, Text } from "@mantine/core";
import { useEffect, useState } from "react";

import { api, call } from "../api/client";
import { t } from "../i18n";
import { DialogButtons } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { type Run, useLaunch, useRehearsal } from "./calls";
import { DoubtFields } from "./DoubtFields";
import { Rehearsal } from "./Rehearsal";
import { doubtsOf } from "./words";

export async function undoable(flowId: number) {
  return (await call(api.GET("/flows/{flow_id}/undoable", { params: { path: { flow_id: flowId } } }))).jobId;
}

export function UndoDialog({ run: { flowId, jobId }, onClose }: { run: Run; onClose: () => void }) {
  const rehearsal = useRehearsal();
  const launch = useLaunch(onClose);
  const { begin, ended } = rehearsal;
  const [accept, setAccept] = useState<string[]>([]);
  useEffect(() => begin({ flowId, action: "undo", undoes: jobId, accept }), [begin, flowId, jobId, accept]);
  return (
    <Modal opened onClose={onClose} title={t("Undo run #{{id}}", { id: jobId })} size={900}>
      <Stack>
        <Text size="sm" c="dimmed">
          {t("The rows and the cursor go back to how they were before this run. What other flows wrote since is kept.")}
        </Text>
        <Rehearsal of={rehearsal} />
        <DoubtFields offered={ended ? doubtsOf(ended) : []} value={accept} onChange={setAccept} />
        <Failure error={launch.error} />
        <DialogButtons
          verb={t("Undo this run")}
          color="red"
          busy={launch.isPending}
          blocked={!ended?.success}
          onPress={() => launch.mutate({ flowId, action: "undo", undoes: jobId, accept })}
          onClose={onClose}
        />
      </Stack>
    </Modal>
  );
}
