import { Checkbox, TextInput } from "@mantine/core";
import { produce } from "immer";
import { useState } from "react";

import type { Bodies } from "../api/bodies";
import { merged, put } from "../api/editing";
import { queries } from "../api/queries";
import { createResource, type Resource, saveResources } from "../api/resources";
import { t } from "../i18n";
import { FormModal } from "../ui/FormModal";
import { SaveFailure } from "../ui/SaveFailure";
import { useAction } from "../ui/useAction";

export function refreshAgents() {
  return queries.invalidateQueries({ queryKey: ["agents"] });
}

export function AgentForm({ stored, onClose }: { stored?: Resource<"agent">; onClose: () => void }) {
  const [base, setBase] = useState(stored);
  const [body, setBody] = useState<Bodies["agent"]>(stored?.body ?? { nome: "" });
  const save = useAction({
    async mutationFn() {
      if (base) await saveResources([{ kind: "agent", id: base.id, body, version: base.version }]);
      else await createResource("agent", body);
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
      <SaveFailure
        error={save.error}
        kind="agent"
        id={base?.id}
        merge={(theirs) => merged(base?.body, body, theirs)}
        onMerge={(edited, theirs) => {
          setBody(edited);
          setBase(theirs);
          save.reset();
        }}
      />
    </FormModal>
  );
}
