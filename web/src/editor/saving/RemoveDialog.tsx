import { Button, Text } from "@mantine/core";
import { useNavigate } from "react-router";

import { failedAs } from "../../api/client";
import { removeResource } from "../../api/resources";
import { t } from "../../i18n";
import { FormModal } from "../../ui/FormModal";
import { Failure } from "../../ui/states";
import { useAction } from "../../ui/useAction";
import { rebase, useEditorStore } from "../store";
import type { DialogProps } from "./Versions";

export function RemoveDialog({ flow, onClose }: DialogProps) {
  const store = useEditorStore();
  const navigate = useNavigate();
  const removal = useAction({
    mutationFn: (force: boolean) => removeResource("flow", flow.id, force),
    onSuccess() {
      // Nothing is left to warn about on the way out.
      rebase(store, flow);
      return navigate("/flows");
    },
  });
  return (
    <FormModal
      size={520}
      title={t("Remove the flow")}
      verb={t("Remove")}
      color="red"
      busy={removal.isPending}
      onSubmit={() => removal.mutate(false)}
      onClose={onClose}
    >
      <Text size="sm" className="prose">
        {t("{{name}} will be removed for good. Its tables and their rows stay.", { name: flow.body.nome })}
      </Text>
      <Failure error={removal.error}>
        {failedAs(removal.error, "dependents") && (
          <Button size="xs" variant="default" onClick={() => removal.mutate(true)}>
            {t("Remove anyway")}
          </Button>
        )}
      </Failure>
    </FormModal>
  );
}
