import { Anchor, Checkbox, Group, Spoiler, Stack, Text } from "@mantine/core";
import { Link } from "react-router";

import type { ScheduleEntry } from "../api/bodies";
import type { Api } from "../api/client";
import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { unnamed } from "../ui/remedies";

interface Props {
  entry: ScheduleEntry;
  /** What the tenant makes of the entry. Undefined until it has answered. */
  taken?: Api["ListedFlow"][];
  onLeaveOut: (ids: number[]) => void;
}

/** The flows that a tag stands for. Unticking one leaves it out. */
export function TaggedFlows({ entry, taken, onLeaveOut }: Props) {
  const flows = useResourceMap("flow");
  const out = (entry.except ?? []).map(Number);
  const contexts = new Map(taken?.map(({ flowId, context }) => [flowId, context]));
  const ids = [...new Set([...contexts.keys(), ...out])].sort((one, other) => one - other);
  if (!ids.length)
    return (
      taken && (
        <Text size="sm" c="dimmed">
          {t("It adds no flow now. One that gets the tag joins at the next firing.")}
        </Text>
      )
    );
  return (
    <Spoiler maxHeight={170} showLabel={t("Show all {{n}}", { n: ids.length })} hideLabel={t("Show fewer")}>
      <Stack gap={4} role="list" aria-label={t("Flows of the tag {{tag}}", { tag: entry.tag ?? "" })}>
        {ids.map((id) => {
          const name = flows.get(id)?.body.nome ?? unnamed(["flow", id]);
          return (
            <Group key={id} gap="xs" wrap="nowrap" role="listitem">
              <Checkbox
                size="xs"
                aria-label={t("Include {{name}}", { name })}
                checked={!out.includes(id)}
                onChange={({ target }) => onLeaveOut(target.checked ? out.filter((each) => each !== id) : [...out, id])}
              />
              <Anchor component={Link} to={`/flows/${id}`} size="sm" truncate>
                {name}
              </Anchor>
              <Text size="xs" c="dimmed">
                {out.includes(id) ? t("Left out") : (contexts.get(id) ?? flows.get(id)?.body.load_type)}
              </Text>
            </Group>
          );
        })}
      </Stack>
    </Spoiler>
  );
}
