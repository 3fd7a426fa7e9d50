import { Checkbox, TextInput } from "@mantine/core";
import { produce } from "immer";
import { useState } from "react";

import type { Bodies } from "../api/bodies";
import { put } from "../api/editing";
import { queries } from "../api/queries";
import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { saveEdit } from "../saving/edits";
import { FormModal } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";

export function refreshAgents() {
  return queries.invalidateQueries({ queryKey: ["agents"] });
}

export function AgentForm({ stored, onClose }: { stored?: Resource<"agent">; onClose: () => void }) {
  const [base] = useState(stored);
  const [body, setBody] = useState<Bodies["agent"]>(stored?.body ?? { nome: "" });
  const save = useAction({
    async mutationFn() {
      await saveEdit("agent", base, body);
      await refreshAgents();
    },
    onSuccess: onClose,
  });
  return (
    <FormModal
      title={base ? t("Edit {{name}}", { name: base.body.nome }) : t("New agent")}
      verb={t("Save")}
      busy={save.isPending}
      onSubmit={save.mutate}
      onClose={onClose}
    >
      <TextInput
        label={t("Name")}
        required
        withAsterisk={false}
        data-autofocus
        value={body.nome}
        onChange={(event) => setBody({ ...body, nome: event.target.value })}
      />
      <TextInput
        label={t("Description")}
        value={body.descricao ?? ""}
        onChange={(event) => setBody(produce(body, (draft) => put(draft, "descricao", event.target.value)))}
      />
      <Checkbox
        label={t("Active")}
        description={t("An inactive agent is given no jobs, and its silence raises no alert.")}
        checked={body.ativo !== false}
        onChange={(event) => setBody({ ...body, ativo: event.target.checked })}
      />
      <Failure error={save.error} />
    </FormModal>
  );
}
