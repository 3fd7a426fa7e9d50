import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconExternalLink } from "@tabler/icons-react";
import { Link } from "react-router";

import { ruleName, withRuleNames } from "../access/rules";
import type { WriteMode } from "../api/bodies";
import type { Api } from "../api/client";
import { MODES } from "../flows/loads";
import { copyLabel } from "../copies/names";
import { t } from "../i18n";
import { sayFailed } from "../ui/feedback";
import { Message, Subject } from "../ui/Message";
import { truncate } from "./actions";
import type { Draft } from "./draft";
import { useWriters } from "./queries";

interface Props {
  draft: Draft;
  findings: Api["Finding"][];
  onSave: (modes: [flow: number, mode: WriteMode][]) => void;
  onEmptied: () => void;
}

/** Why a save was refused, with the ways out. */
export function Refusal({ draft: { base, body }, findings, onSave, onEmptied }: Props) {
  const errors = findings.filter((each) => each.severity === "error");
  const has = (code: string, at?: string) => errors.some((each) => each.code === code && (!at || each.where[0] === at));
  const moves = (useWriters(base.id).data ?? [])
    .map((each) => ({ ...each, needed: body.key_type === "unique" ? each.ifUnique : each.ifDuplicate }))
    .filter(({ mode, needed }) => mode !== needed);
  // The stored rows stand in the way of the key, or of appending to them.
  const byRows = has("key-broken") || has("load-pair", "load_type");
  const byMode = !byRows && moves.length > 0 && (has("default-mode-changes") || has("load-pair"));
  const repeats = new URLSearchParams([
    ["table", String(base.id)],
    ...(body.key_columns ?? []).map((name) => ["repeated", name]),
  ]);
  return (
    <Alert
      color="red"
      icon={<IconAlertTriangle />}
      title={t("Nothing was saved")}
      mah="45vh"
      style={{ overflow: "auto" }}
    >
      <Stack gap={6}>
        {errors.map((finding, place) => (
          <Reason key={place} finding={finding} />
        ))}
        {byMode &&
          moves.map(({ flowId, nome, mode, needed }) => (
            <Text key={flowId} size="sm" fw={600} className="prose">
              {t("{{flow}} would go from {{old}} to {{new}}.", {
                flow: nome,
                old: MODES[mode].label,
                new: MODES[needed].label,
              })}
            </Text>
          ))}
        <Group gap="xs">
          {byMode && (
            <Button
              size="xs"
              variant="default"
              onClick={() => onSave(moves.map(({ flowId, needed }) => [flowId, needed]))}
            >
              {t("Change the write mode and save")}
            </Button>
          )}
          {has("key-broken") && (
            <Button
              component={Link}
              to={`/sql?${repeats}`}
              target="_blank"
              size="xs"
              variant="default"
              rightSection={<IconExternalLink size={14} />}
            >
              {t("See the repeated keys")}
            </Button>
          )}
          {byRows && (
            <Button
              size="xs"
              variant="default"
              onClick={() => truncate(base).then((done) => done && onEmptied(), sayFailed)}
            >
              {t("Empty the table")}
            </Button>
          )}
        </Group>
      </Stack>
    </Alert>
  );
}

function Reason({ finding: { ref, where, code, message, marks } }: { finding: Api["Finding"] }) {
  const rule = where[0] === "access" && typeof where[1] === "number" && ruleName(where[1]);
  const copy = where[0] === "deliver" && typeof where[1] === "number" && copyLabel(where[1]);
  const named = withRuleNames(message);
  const place =
    ref[0] !== "table" ? <Subject of={ref} links="aside" /> : rule || copy || (code === "schema" && where.join("."));
  if (named !== message)
    return (
      <Text size="sm">
        <Message of={{ message: named, marks }} links="aside" />
      </Text>
    );
  return (
    <Text size="sm" className="prose">
      {place}
      {place && ": "}
      <Message of={{ message, marks }} links="aside" asIs={Boolean(place)} />
    </Text>
  );
}
