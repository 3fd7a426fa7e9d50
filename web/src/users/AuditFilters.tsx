import { Autocomplete, Button, Group, Select, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { useState } from "react";

import { t } from "../i18n";
import { byName, useFilters } from "../ui/filters";
import { OPERATIONS, OUTCOMES, subjectText } from "./auditWords";
import { useUsers } from "./calls";

const NAMES = ["user", "operation", "subject", "outcome", "since", "until"] as const;
const FIELD = { size: "xs", flex: "1 1 140px" };
const LIST = { ...FIELD, searchable: true, clearable: true, limit: 100, comboboxProps: { width: 280 } };

/** Those that the address has, as the route takes them. */
export function useAuditFilters(): Partial<Record<(typeof NAMES)[number], string>> {
  const [filters] = useFilters();
  return Object.fromEntries([...filters].filter(([name, value]) => value && NAMES.some((each) => each === name)));
}

/** A link may choose what the list lacks, such as a resource that was removed. */
function choices(labels: [string, string][], chosen?: string) {
  const all = new Map(labels);
  if (chosen && !all.has(chosen)) all.set(chosen, chosen);
  return [...all].map(([value, label]) => ({ value, label }));
}

const sorted = (labels: [string, string][]) => labels.sort((one, other) => byName(one[1], other[1]));

export function AuditFilters({ names }: { names: Map<string, string> }) {
  const asked = useAuditFilters();
  const [, change] = useFilters();
  const members = useUsers().data ?? [];
  // The address follows the keys a moment later.
  const [typed, setTyped] = useState({ user: "", since: "", until: "", ...asked });
  const send = useDebouncedCallback(
    ({ user, since, until }: typeof typed) => change({ user: user.trim(), since, until }),
    300,
  );
  function type(next: Partial<typeof typed>) {
    setTyped({ ...typed, ...next });
    send({ ...typed, ...next });
  }
  const day = (name: "since" | "until") => ({
    ...FIELD,
    type: "date",
    max: "9999-12-31",
    value: typed[name],
    onChange: ({ target }: { target: { value: string } }) => type({ [name]: target.value }),
  });
  const subjects = [...names.keys(), ...(asked.subject ? [asked.subject] : [])];
  const list = (name: (typeof NAMES)[number], labels: [string, string][]) => ({
    ...LIST,
    placeholder: t("Any"),
    data: choices(labels, asked[name]),
    value: asked[name] ?? null,
    onChange: (value: string | null) => change({ [name]: value ?? "" }),
  });
  function clear() {
    type({ user: "", since: "", until: "" });
    change(Object.fromEntries(NAMES.map((name) => [name, ""])));
  }
  return (
    <Group gap="xs" p="sm" align="flex-end" role="search" aria-label={t("Audit log")}>
      <Autocomplete
        {...FIELD}
        label={t("User")}
        placeholder={t("Any")}
        limit={100}
        data={members.map(({ name }) => name)}
        value={typed.user}
        onChange={(user) => type({ user })}
      />
      <Select {...list("operation", sorted(Object.entries(OPERATIONS)))} label={t("Operation")} />
      <Select
        {...list("subject", sorted(subjects.map((each) => [each, subjectText(each, names)])))}
        label={t("Resource")}
      />
      <Select {...list("outcome", [["error", t("Any error")], ...Object.entries(OUTCOMES)])} label={t("Outcome")} />
      <TextInput {...day("since")} label={t("First day")} />
      <TextInput {...day("until")} label={t("Last day")} />
      {Object.keys(asked).length > 0 && (
        <Button variant="default" size="xs" onClick={clear}>
          {t("Clear the filters")}
        </Button>
      )}
    </Group>
  );
}
