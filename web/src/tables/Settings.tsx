import {
  ActionIcon,
  Box,
  Checkbox,
  Code,
  CopyButton,
  Grid,
  Group,
  Paper,
  Radio,
  Stack,
  TagsInput,
  Text,
  Textarea,
  TextInput,
  Title,
} from "@mantine/core";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import type { ReactNode } from "react";

import type { TableBody } from "../api/bodies";
import { put } from "../api/editing";
import { KEY_TYPES } from "../flows/loads";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { Checks } from "./Checks";
import type { Draft } from "./draft";
import { HistoryFields } from "./HistoryFields";
import type { Stored } from "./queries";

function Section({ title, about, children }: { title: string; about: string; children: ReactNode }) {
  return (
    <Paper p="md" component="section" aria-label={title}>
      <Grid>
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Title order={2} size="sm">
            {title}
          </Title>
          <Text size="sm" c="dimmed" maw={360} pr="lg" mt={2}>
            {about}
          </Text>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 8 }}>
          <Stack gap="sm" maw={760}>
            {children}
          </Stack>
        </Grid.Col>
      </Grid>
    </Paper>
  );
}

export function Settings({ draft, stored }: { draft: Draft; stored?: Stored }) {
  const { body, base, edit } = draft;
  const readOnly = !useMay("editor");
  const names = stored?.columns.map(({ name }) => name) ?? [];
  const unique = body.key_type === "unique";
  const set = <K extends keyof TableBody>(key: K, value: TableBody[K]) => edit((table) => put(table, key, value));
  function chooseType(type: string) {
    if ((type === "unique") !== (base.body.key_type === "unique"))
      return set("key_type", type === "unique" ? "unique" : "duplicate");
    // Back at the type that it had, the table is as it was written.
    edit((table) => {
      put(table, "key_type", base.body.key_type);
      if (type !== "unique") put(table, "key_columns", base.body.key_columns);
    });
  }
  return (
    <Stack>
      <Section
        title={t("Table key")}
        about={t(
          "Updating by key and syncing deletions need a unique key. A new key is checked against the stored rows.",
        )}
      >
        <Radio.Group
          label={t("Key type")}
          value={unique ? "unique" : "duplicate"}
          onChange={chooseType}
          readOnly={readOnly}
        >
          <Group mt={6} grow align="flex-start">
            {Object.entries(KEY_TYPES).map(([value, { label, about }]) => (
              <Radio key={value} value={value} label={label} description={about} />
            ))}
          </Group>
        </Radio.Group>
        {unique && (
          <TagsInput
            label={t("Key columns")}
            placeholder={readOnly ? undefined : t("Choose or type a column")}
            data={names}
            splitChars={[]}
            readOnly={readOnly}
            value={body.key_columns ?? []}
            onChange={(key_columns) => set("key_columns", key_columns)}
          />
        )}
      </Section>
      {(unique || body.history) && (
        <Section
          title={t("History of rows")}
          about={t("A read-only table beside this one tells what each row held, from when and until when.")}
        >
          <HistoryFields draft={draft} names={names} />
        </Section>
      )}
      <Section title={t("Checks")} about={t("Tried on the result of every run, before anything is written.")}>
        <Checks
          draft={draft}
          loaded={Boolean(names.length)}
          names={names}
          onChange={readOnly ? undefined : (checks) => set("checks", checks)}
        />
      </Section>
      <Section title={t("Details")} about={t("What the table is called, and how far back it can be taken.")}>
        <TextInput
          label={t("Name")}
          description={t("Also its name in SQL.")}
          readOnly={readOnly}
          value={body.nome ?? ""}
          onChange={(event) => set("nome", event.currentTarget.value)}
        />
        <Textarea
          label={t("Description")}
          autosize
          minRows={2}
          readOnly={readOnly}
          value={body.description ?? ""}
          onChange={(event) => set("description", event.currentTarget.value)}
        />
        <TextInput
          label={t("Retention")}
          description={t("How long earlier versions are kept for undo and previews, such as 12h or 30d.")}
          placeholder="7d"
          styles={{ wrapper: { width: 120 } }}
          readOnly={readOnly}
          value={body.retention ?? ""}
          onChange={(event) => set("retention", event.currentTarget.value.trim())}
        />
        <Checkbox
          label={t("Store times without a zone as timestamp")}
          description={t(
            "For Microsoft Fabric, which leaves out timestamp_ntz columns. It sees the same digits, as UTC. A change rewrites the table at its next run.",
          )}
          disabled={readOnly}
          checked={body.wall_times === "timestamp"}
          onChange={(event) => set("wall_times", event.currentTarget.checked ? "timestamp" : undefined)}
        />
        <Checkbox
          label={t("Use deletion vectors")}
          description={t(
            "A change marks the rows that leave a file, and does not write its rest again. Every tool that reads the table in place must support them.",
          )}
          disabled={readOnly}
          checked={body.deletion_vectors === true}
          onChange={(event) => set("deletion_vectors", event.currentTarget.checked || undefined)}
        />
      </Section>
      {stored && (
        <Section title={t("Location")} about={t("A Delta Lake table, which other tools can read in place.")}>
          <Group gap="xs" wrap="nowrap">
            <Box component={Code} p="xs" className="prose">
              {stored.location}
            </Box>
            {window.isSecureContext && (
              <CopyButton value={stored.location}>
                {({ copied, copy }) => (
                  <ActionIcon variant="default" size="lg" aria-label={t("Copy")} onClick={copy}>
                    {copied ? <IconCheck size={16} /> : <IconCopy size={16} />}
                  </ActionIcon>
                )}
              </CopyButton>
            )}
          </Group>
        </Section>
      )}
    </Stack>
  );
}
