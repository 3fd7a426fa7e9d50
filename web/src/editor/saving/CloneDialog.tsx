import { Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, call, long } from "../../api/client";
import { refreshResources } from "../../api/resources";
import { t } from "../../i18n";
import { FormModal } from "../../ui/FormModal";
import { Failure } from "../../ui/states";
import { useAction } from "../../ui/useAction";
import { isUnsaved, useEditor } from "../store";
import type { DialogProps } from "./Versions";

export function CloneDialog({ flow, onClose }: DialogProps) {
  const navigate = useNavigate();
  const unsaved = useEditor(isUnsaved);
  const [name, setName] = useState("");
  const clone = useAction({
    mutationFn: () =>
      call(
        api.POST("/flows/{flow_id}/clone", {
          params: { path: { flow_id: flow.id } },
          body: { name: name.trim() || null },
          ...long(),
        }),
      ),
    async onSuccess(made) {
      await refreshResources();
      onClose();
      await navigate(`/flows/${made.flow.target.ref[1]}`);
    },
  });
  return (
    <FormModal
      size={520}
      title={t("Clone the flow")}
      verb={t("Clone")}
      busy={clone.isPending}
      onSubmit={clone.mutate}
      onClose={onClose}
    >
      <Text size="sm">
        {t(
          "A clone is a draft of yours with empty tables of its own. Try changes on it, then publish it in the original's place.",
        )}
      </Text>
      {unsaved && (
        <Text size="sm" fw={600}>
          {t("It is made from the saved flow, without your unsaved changes.")}
        </Text>
      )}
      <TextInput
        data-autofocus
        label={t("Name")}
        placeholder={`${flow.body.nome} (clone)`}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <Failure error={clone.error} />
    </FormModal>
  );
}
