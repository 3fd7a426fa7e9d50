/** What the parts of the schedule's form share. */
import { Group, Text } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle } from "@tabler/icons-react";
import type { Draft } from "immer";

import type { ScheduleBody } from "../api/bodies";
import type { Api } from "../api/client";
import { sentence } from "../ui/format";

type Finding = Omit<Api["Finding"], "within">;

export interface Form {
  body: ScheduleBody;
  edit: (change: (body: Draft<ScheduleBody>) => void) => void;
  findings: Finding[];
  readOnly: boolean;
}

/** The findings at a place in the body, or inside it. */
export function under(findings: Finding[], ...where: (string | number)[]) {
  return findings.filter((found) => where.every((step, depth) => found.where[depth] === step));
}

/** Those on a list itself, and on none of its items. */
export function onList(findings: Finding[], key: string) {
  return under(findings, key).filter((found) => found.where.length === 1);
}

export function wrong(findings: Finding[], ...where: (string | number)[]) {
  return under(findings, ...where).some((found) => found.severity === "error");
}

export function Notes({ findings }: { findings: Finding[] }) {
  return findings.map(({ severity, message }, index) => {
    const [Picture, color] = severity === "error" ? [IconAlertCircle, "red"] : [IconAlertTriangle, "yellow"];
    return (
      <Group key={index} role="status" gap={6} wrap="nowrap" align="flex-start">
        <Picture size={16} color={`var(--mantine-color-${color}-text)`} style={{ flex: "none" }} />
        <Text size="xs" className="prose">
          {sentence(message)}
        </Text>
      </Group>
    );
  });
}
