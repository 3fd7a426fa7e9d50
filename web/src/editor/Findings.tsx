import { Badge, Stack, Text, UnstyledButton } from "@mantine/core";
import { IconAlertTriangle, IconCircleX } from "@tabler/icons-react";

import type { Api } from "../api/client";
import { t } from "../i18n";
import { Message, Subject } from "../ui/Message";
import { nodeIndexOf } from "./comparing";
import classes from "./editor.module.css";
import { useEditor, useEditorStore } from "./store";
import { tabOf, TABS, useTab } from "./tabs";

type Findings = Api["Finding"][];

export function FindingCount({ findings }: { findings: Findings }) {
  const color = findings.some((finding) => finding.severity === "error") ? "red" : "yellow";
  return (
    <Badge size="sm" px={6} color={color} title={t("Problems")}>
      {findings.length}
    </Badge>
  );
}

/** It says what was checked, and only once the flow as it stands has been. */
export function NoFindings() {
  const checked = useEditor(({ linted, body }) => linted === body);
  return (
    <Stack gap={2} p="xs" role="status">
      <Text size="sm">
        {checked
          ? t(
              "Nothing is wrong in the links, the options, the names of inputs and tables, or the syntax of Python and DuckDB SQL.",
            )
          : t("Checking…")}
      </Text>
      <Text size="sm" c="dimmed">
        {t("Columns, values, C# and the SQL of other databases are tried only by a preview or a run.")}
      </Text>
    </Stack>
  );
}

/** Errors first. Each leads to where it can be mended. */
export function FindingList({ findings, onGo }: { findings: Findings; onGo?: () => void }) {
  const store = useEditorStore();
  const [, setTab] = useTab();
  const nodes = useEditor((state) => state.body.nodes.Processors);
  const id = useEditor((state) => state.saved.id);
  return findings
    .toSorted((one, other) => one.severity.localeCompare(other.severity))
    .map((finding, index) => {
      const own = finding.ref[0] === "flow" && finding.ref[1] === id;
      const node = nodes[nodeIndexOf(finding) ?? -1]?.internalId;
      function go() {
        if (node !== undefined) store.setState({ selected: node });
        setTab(tabOf(finding));
        onGo?.();
      }
      return (
        <UnstyledButton key={index} className={classes.finding} disabled={!own} onClick={go}>
          {finding.severity === "error" ? (
            <IconCircleX size={16} color="var(--mantine-color-red-text)" role="img" aria-label={t("Error")} />
          ) : (
            <IconAlertTriangle
              size={16}
              color="var(--mantine-color-yellow-text)"
              role="img"
              aria-label={t("Warning")}
            />
          )}
          <Text span size="sm" fw={600} truncate>
            {own ? (node ?? TABS[tabOf(finding)]) : <Subject of={finding.ref} links="none" />}
          </Text>
          <Text span size="sm" className="prose">
            <Message of={{ ...finding, message: finding.message.replace(`${node}: `, "") }} links="none" />
          </Text>
          <Text span size="xs" c="dimmed" ff="monospace">
            {finding.doubt ? t("{{code}} (doubt)", { code: finding.code }) : finding.code}
          </Text>
        </UnstyledButton>
      );
    });
}
