/** Choosing many flows, and what can be done to them at once. */
import { Button, Checkbox, Group } from "@mantine/core";
import { IconCalendarTime, IconPlayerPlay, IconTag } from "@tabler/icons-react";
import { useState } from "react";

import type { Resource } from "../api/resources";
import { RunMany } from "../batches/RunMany";
import { t } from "../i18n";
import { ScheduleMany } from "../schedules/ScheduleMany";
import { count } from "../ui/format";
import { TagMany } from "./TagMany";

const ACTIONS = [
  { label: t("Run"), Icon: IconPlayerPlay, Dialog: RunMany },
  { label: t("Add to a schedule"), Icon: IconCalendarTime, Dialog: ScheduleMany },
  { label: t("Change tags"), Icon: IconTag, Dialog: TagMany },
];

interface Props {
  /** The ids that the filters show. */
  shown: number[];
  chosen: Resource<"flow">[];
  onChoose: (ids: number[], wanted: boolean) => void;
}

export function ChosenBar({ shown, chosen, onChoose }: Props) {
  const [action, setAction] = useState<(typeof ACTIONS)[number]>();
  const ids = new Set(chosen.map(({ id }) => id));
  const all = shown.length > 0 && shown.every((id) => ids.has(id));
  return (
    <Group gap="xs" pl={17} mih={30} role="group" aria-label={t("Chosen flows")}>
      <Checkbox
        size="xs"
        label={t("Choose all {{n}}", { n: count(shown.length) })}
        mr="xs"
        disabled={!shown.length}
        checked={all}
        indeterminate={!all && shown.some((id) => ids.has(id))}
        onChange={() => onChoose(shown, !all)}
      />
      {ACTIONS.map((each) => (
        <Button
          key={each.label}
          size="xs"
          variant="default"
          disabled={!ids.size}
          leftSection={<each.Icon size={14} />}
          onClick={() => setAction(each)}
        >
          {each.label}
        </Button>
      ))}
      {ids.size > 0 && (
        <Button size="xs" variant="subtle" onClick={() => onChoose([...ids], false)}>
          {t("Clear the {{n}} chosen", { n: count(ids.size) })}
        </Button>
      )}
      {action && <action.Dialog flows={chosen} onClose={() => setAction(undefined)} />}
    </Group>
  );
}
