/** Lint's findings, beside the fields that they are about. */
import { Group, Text } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle } from "@tabler/icons-react";
import { useEffect } from "react";

import type { Api } from "../api/client";
import { sentence } from "./format";
import { Message } from "./Message";

export type Remark = Pick<Api["Finding"], "where" | "message" | "severity" | "marks">;
export type Path = (string | number)[];

/** Those at a place in the body, or inside it. */
export function under<T extends Remark>(findings: T[], path: Path): T[] {
  return findings.filter(({ where }) => path.every((step, depth) => where[depth] === step));
}

export function hasError(findings: Remark[], path: Path) {
  return under(findings, path).some(({ severity }) => severity === "error");
}

/** Scrolls to the first error, since the refusal at the foot of the page may cover its field. */
export function useErrorInView(findings: Remark[]) {
  const fault = findings.find(({ severity }) => severity === "error");
  useEffect(() => {
    if (fault) document.querySelector(".remark[data-severity=error]")?.scrollIntoView({ block: "center" });
  }, [fault]);
}

export function Remarks({ findings }: { findings: Omit<Remark, "where">[] }) {
  return findings.map((finding, place) => {
    const { severity } = finding;
    const Picture = severity === "error" ? IconAlertCircle : IconAlertTriangle;
    return (
      <Group key={place} gap={6} wrap="nowrap" align="flex-start" className="remark" data-severity={severity}>
        <Picture size={14} style={{ flex: "none", marginTop: 1 }} />
        <Text size="xs" c="inherit" className="prose" role="status">
          <Message of={finding} links="aside" asIs />
        </Text>
      </Group>
    );
  });
}

/** For messages as lint gives them, which start in lower case. */
export function Findings({ findings }: { findings: Omit<Remark, "where">[] }) {
  return <Remarks findings={findings.map((each) => ({ ...each, message: sentence(each.message) }))} />;
}
