import { Modal, Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";

import { ApiError, failedAs } from "../../api/client";
import { same } from "../../api/editing";
import { latest, resourceOf, saveResources } from "../../api/resources";
import { keepsSchedules } from "../../api/warnings";
import { t } from "../../i18n";
import { Failure } from "../../ui/states";
import { useAction } from "../../ui/useAction";
import { FindingList } from "../Findings";
import { type EditorStore, isUnsaved, rebase, useEditorStore } from "../store";
import { applyTyped } from "../YamlTab";
import { ConflictDialog } from "./ConflictDialog";
import { mergedFlow } from "./merging";

/** With nothing to save, the tenant may still hold someone else's later version, which a run would use. */
async function isCurrent(store: EditorStore) {
  const theirs = await latest("flow", store.getState().saved.id);
  const now = store.getState();
  if (!theirs || theirs.version <= now.saved.version) return true;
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

async function saveFlow(store: EditorStore) {
  if (!(await applyTyped(store))) return false;
  if (!isUnsaved(store.getState())) return isCurrent(store);
  const { body, saved } = store.getState();
  if (!(await keepsSchedules(saved.id, saved.body, body))) return false;
  const { resources } = await saveResources([{ kind: "flow", id: saved.id, body, version: saved.version }]);
  const stored = resources[0] && resourceOf<"flow">(resources[0]);
  const now = store.getState();
  if (!stored || stored.version < now.saved.version) return true;
  if (same(stored.body, body)) store.setState({ saved: stored });
  else {
    // A typed password came back as a reference. No undo may bring its text back.
    rebase(store, stored, now.body === body ? stored.body : mergedFlow(body, now.body, stored.body).body);
    store.setState({ typed: now.typed });
  }
  return true;
}

/** `save` tells whether the tenant now has the flow. If not, `obstacle` is a dialog that says why. */
export function useSaving() {
  const store = useEditorStore();
  // In one scope, a second save waits for the first and so carries its version.
  const { mutateAsync, isPending, error, reset } = useAction({
    mutationFn: () => saveFlow(store),
    scope: { id: "flow" },
  });
  const save = () => mutateAsync().catch(() => false);
  const obstacle = failedAs(error, "conflict") ? (
    <ConflictDialog save={save} onClose={reset} />
  ) : (
    error && <NotSaved error={error} save={save} onClose={reset} />
  );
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
