import { Select, Text } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { type Resource, saveResources, useChoices, useResourceMap } from "../api/resources";
import { ChosenNames } from "../flows/ChosenNames";
import { PastMissing } from "../flows/PastMissing";
import { t } from "../i18n";
import { sayDone } from "../ui/feedback";
import { FormModal } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { refreshSchedules, useScheduleStates } from "./calls";
import { notLoadedBy, stepOf } from "./entries";

const NEW = "new";

export function ScheduleMany({ flows, onClose }: { flows: Resource<"flow">[]; onClose: () => void }) {
  const navigate = useNavigate();
  const choices = useChoices("schedule");
  const [choice, setChoice] = useState(NEW);
  const schedule = useResourceMap("schedule").get(Number(choice));
  const state = useScheduleStates().data?.find(({ id }) => id === schedule?.id);
  const joining = notLoadedBy(state?.flows ?? [], flows);
  const add = useAction({
    async mutationFn({ id, body, version }: Resource<"schedule">) {
      const entries = [...(body.flows ?? []), ...joining.map((flow) => stepOf(flow))];
      await saveResources([{ kind: "schedule", id, body: { ...body, flows: entries }, version }]);
      sayDone(t("The schedule was saved."));
      await navigate(`/schedules/${id}`);
    },
    onSettled: refreshSchedules,
  });
  return (
    <FormModal
      title={t("Add to a schedule")}
      verb={schedule ? t("Add") : t("Choose its times")}
      busy={add.isPending}
      blocked={schedule && !(state && joining.length)}
      onSubmit={() =>
        schedule ? add.mutate(schedule) : navigate("/schedules/new", { state: { flows: flows.map(({ id }) => id) } })
      }
      onClose={onClose}
    >
      <ChosenNames flows={flows} />
      <Select
        label={t("Schedule")}
        allowDeselect={false}
        data={[{ value: NEW, label: t("New schedule") }, ...choices]}
        value={choice}
        onChange={(to) => setChoice(to ?? NEW)}
      />
      {joining.length < flows.length && (
        <Text size="sm">
          {t("Left as they are, since it loads them already: {{n}}", { n: flows.length - joining.length })}
        </Text>
      )}
      <PastMissing flows={flows} />
      <Failure error={add.error} />
    </FormModal>
  );
}
