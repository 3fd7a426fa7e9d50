import { Modal, Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useRef } from "react";
import { useNavigate } from "react-router";

import { ApiError } from "../../api/client";
import { same } from "../../api/editing";
import { latest, type Resource } from "../../api/resources";
import { keepsSchedules } from "../../api/warnings";
import { t } from "../../i18n";
import { saveEdit } from "../../saving/edits";
import { Declined } from "../../saving/settling";
import { SETTLED } from "../../ui/LeaveWarning";
import { Failure } from "../../ui/states";
import { useAction } from "../../ui/useAction";
import { FindingList } from "../Findings";
import { afterSave, type EditorStore, isUnsaved, rebase, useEditorStore } from "../store";
import { applyTyped } from "../YamlTab";

/** With nothing to save, the tenant may still hold someone else's later version, which a run would use. */
function isCurrent(store: EditorStore, theirs: Resource<"flow">) {
  const now = store.getState();
  if (theirs.version <= now.saved.version) return true;
  if (same(theirs.body, now.saved.body)) {
    store.setState({ saved: theirs });
    return true;
  }
  if (!isUnsaved(now)) rebase(store, theirs);
  notifications.show({
    color: "yellow",
    message: t("Someone else has saved this flow. Look their version over first."),
  });
  return false;
}

async function saveFlow(store: EditorStore, open: (id: number) => unknown) {
  if (!(await applyTyped(store))) return false;
  const theirs = isUnsaved(store.getState()) ? undefined : await latest("flow", store.getState().saved.id);
  if (theirs) return isCurrent(store, theirs);
  const { body, saved } = store.getState();
  if (!(await keepsSchedules(saved.id, saved.body, body))) return false;
  const stored = await saveEdit("flow", saved, body);
  if (stored.id !== saved.id) {
    await open(stored.id);
    return false;
  }
  afterSave(store, body, stored);
  return true;
}

/** `save` tells whether the tenant now has the flow. If not, `obstacle` is a dialog that says why. */
export function useSaving() {
  const store = useEditorStore();
  const navigate = useNavigate();
  const open = (id: number) => navigate(`/flows/${id}`, { replace: true, state: SETTLED });
  const { mutateAsync, isPending, error, reset } = useAction({
    mutationFn: () => saveFlow(store, open),
    scope: { id: "flow" },
  });
  const last = useRef(Promise.resolve(true));
  function save() {
    // A second save waits for the first, and so carries its version. If the first did not save, neither does it.
    const own = last.current.then((went) => went && mutateAsync()).catch(() => false);
    last.current = own;
    return own.finally(() => last.current === own && (last.current = Promise.resolve(true)));
  }
  const obstacle = error && !(error instanceof Declined) && <NotSaved error={error} save={save} onClose={reset} />;
  return { save, saving: isPending, obstacle };
}

function NotSaved({ error, save, onClose }: { error: unknown; save: () => unknown; onClose: () => void }) {
  const errors = error instanceof ApiError ? error.problem.findings.filter((each) => each.severity === "error") : [];
  return (
    <Modal opened onClose={onClose} size="xl" title={t("The flow was not saved")}>
      {errors.length ? (
        <Stack gap={2}>
          <Text size="sm" mb="xs">
            {t("Mend these errors, and save again. Your changes are still here.")}
          </Text>
          <FindingList findings={errors} onGo={onClose} />
        </Stack>
      ) : (
        <Failure error={error} retry={save} />
      )}
    </Modal>
  );
}
