import { Alert, MultiSelect, TagsInput } from "@mantine/core";
import { produce } from "immer";
import { useState } from "react";

import { put, same } from "../api/editing";
import { type Resource, saveResources, useResources } from "../api/resources";
import { t } from "../i18n";
import { refreshSchedules } from "../schedules/calls";
import { sayDone } from "../ui/feedback";
import { byName } from "../ui/filters";
import { FormModal } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { ChosenNames } from "./ChosenNames";

export function tagsOf(flows: Resource<"flow">[]) {
  return [...new Set(flows.flatMap(({ body }) => body.tags ?? []))].sort(byName);
}

/** A field of tags whose list closes at each choice, since it would lie over the dialog's buttons. */
function useTags() {
  const [value, setValue] = useState<string[]>([]);
  const [dropdownOpened, setOpened] = useState(false);
  const field = {
    value,
    dropdownOpened,
    onDropdownOpen: () => setOpened(true),
    onDropdownClose: () => setOpened(false),
    onChange(tags: string[]) {
      setValue(tags);
      setOpened(false);
    },
  };
  return [value, field] as const;
}

export function TagMany({ flows, onClose }: { flows: Resource<"flow">[]; onClose: () => void }) {
  const [added, adding] = useTags();
  const [removed, removing] = useTags();
  const known = tagsOf(useResources("flow").data ?? []);
  const schedules = useResources("schedule").data ?? [];
  const taking = (tags: string[]) =>
    schedules
      .filter(({ body }) => body.flows?.some(({ tag }) => tag && tags.includes(tag)))
      .map(({ body }) => body.nome)
      .join(", ");
  const changes = flows.flatMap(({ id, body, version }) => {
    const tags = [...new Set([...(body.tags ?? []), ...added])].filter((tag) => !removed.includes(tag));
    const tagged = produce(body, (draft) => put(draft, "tags", tags));
    return same(tags, body.tags ?? []) ? [] : [{ kind: "flow" as const, id, body: tagged, version }];
  });
  const save = useAction({
    async mutationFn() {
      if (changes.length) await saveResources(changes);
    },
    onSuccess() {
      sayDone(t("The tags were saved."));
      void refreshSchedules();
      onClose();
    },
  });
  return (
    <FormModal title={t("Change tags")} verb={t("Save")} busy={save.isPending} onSubmit={save.mutate} onClose={onClose}>
      <ChosenNames flows={flows} />
      <TagsInput label={t("Tags to add")} data={known} limit={50} {...adding} />
      <MultiSelect label={t("Tags to remove")} data={tagsOf(flows)} searchable {...removing} />
      {taking([...added, ...removed]) && (
        <Alert color="yellow" p="xs">
          {t("These schedules take their flows by such a tag, so what they run will change: {{names}}", {
            names: taking([...added, ...removed]),
          })}
        </Alert>
      )}
      <Failure error={save.error} />
    </FormModal>
  );
}
