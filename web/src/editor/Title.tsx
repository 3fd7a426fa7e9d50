import { Anchor, Badge, Group, Text, Tooltip, VisuallyHidden } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconCopy, IconFolder, IconPointFilled } from "@tabler/icons-react";
import { Link } from "react-router";

import { useResourceMap } from "../api/resources";
import { t } from "../i18n";
import { FlowSchedules } from "../schedules/FlowSchedules";
import classes from "./editor.module.css";
import { isUnsaved, useEditor } from "./store";

const STATES = {
  draft: { label: t("Draft"), color: "gray", hint: t("Only its maker, its owners and the admins see a draft.") },
  published: { label: t("Published"), color: "green", hint: t("Everyone in the tenant sees it.") },
  inconsistent: {
    label: t("Unfinished"),
    color: "yellow",
    hint: t("As it was saved, it is unfinished and cannot run. See Problems."),
  },
};

export function Title() {
  const name = useEditor((state) => state.body.nome);
  const edit = useEditor((state) => state.edit);
  const { id, managed, body } = useEditor((state) => state.saved);
  const unsaved = useEditor(isUnsaved);
  const fixed = useEditor((state) => state.readOnly || state.typed !== null);
  const desk = useResourceMap("dw-desk").get(managed.deskId ?? 0);
  const original = useResourceMap("flow").get(managed.cloned_from ?? 0);
  const state = STATES[managed._state ?? "draft"];
  useDocumentTitle(`${unsaved ? "• " : ""}${body.nome} · Comporta`);
  return (
    <Group gap="sm" wrap="nowrap" flex={1} miw={0}>
      <VisuallyHidden component="h1">{body.nome}</VisuallyHidden>
      <input
        className={`${classes.inPlace} ${classes.flowName}`}
        aria-label={t("Flow name")}
        placeholder={t("Flow name")}
        spellCheck={false}
        readOnly={fixed}
        value={name}
        onChange={({ target }) => edit((draft) => void (draft.nome = target.value), "nome")}
      />
      <Tooltip label={state.hint}>
        <Badge color={state.color}>{state.label}</Badge>
      </Tooltip>
      <span className={classes.fact}>
        <IconFolder size={15} />
        <Text span size="sm" truncate>
          {managed.deskId ? desk?.body.nome : t("My desk")}
        </Text>
      </span>
      {original && (
        <span className={classes.fact}>
          <IconCopy size={15} />
          <Anchor component={Link} to={`/flows/${original.id}`} size="sm" truncate>
            {t("Clone of {{name}}", { name: original.body.nome })}
          </Anchor>
        </span>
      )}
      <FlowSchedules id={id} />
      <Group role="status" gap={2} ml="auto" flex="none" wrap="nowrap">
        {unsaved && <IconPointFilled size={16} color="var(--mantine-color-yellow-filled)" />}
        <Text size="xs" c="dimmed">
          {unsaved ? t("Unsaved changes") : t("All saved")}
        </Text>
      </Group>
    </Group>
  );
}
