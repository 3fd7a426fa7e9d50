import { Button } from "@mantine/core";

import { latest, saveResources } from "../api/resources";
import { t } from "../i18n";
import { confirmed, sayDone, sayFailed, sayWhyNot } from "../ui/feedback";
import { useAction } from "../ui/useAction";

/** Adds the codes to those that the flow accepts. */
export function AcceptForGood({ flowId, codes, onDone }: { flowId: number; codes: string[]; onDone: () => void }) {
  const accept = useAction({
    async mutationFn() {
      const names = { codes: codes.join(", ") };
      const consequence = t(
        "Every run of this flow will go on and stay green, also when other rows are at stake. The flow's Settings tab takes this back.",
      );
      if (!(await confirmed(t("Always accept {{codes}}?", names), consequence, t("Always accept")))) return;
      const flow = await latest("flow", flowId);
      if (!flow) return sayWhyNot(t("The flow has been removed."));
      const body = { ...flow.body, accept_warnings: [...new Set([...(flow.body.accept_warnings ?? []), ...codes])] };
      await saveResources([{ kind: "flow", id: flowId, body, version: flow.version }]);
      sayDone(t("The flow now accepts {{codes}}.", names));
      onDone();
    },
    onError: sayFailed,
  });
  return (
    <Button size="xs" variant="subtle" color="red" loading={accept.isPending} onClick={() => accept.mutate()}>
      {t("Always accept")}
    </Button>
  );
}
