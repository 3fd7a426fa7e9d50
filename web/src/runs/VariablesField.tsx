import { Autocomplete, Button, Group, Stack, TextInput } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";

import { scalarType } from "../api/exact";
import { t } from "../i18n";
import { IconButton } from "../ui/IconButton";

export interface Given {
  name: string;
  /** Null until it is typed again, for one that an earlier run had. */
  value: string | null;
}

function nameProblem({ name, value }: Given, all: Given[]) {
  if (!name) return value ? t("Give it a name.") : undefined;
  if (!/^[\p{L}_][\p{L}\d_]*$/u.test(name)) return t("Use letters, digits and underscores.");
  return all.filter((each) => each.name === name).length > 1 ? t("This name is given twice.") : undefined;
}

/** Undefined while one is wrong or lacks its value. */
export function variablesOf(all: Given[]) {
  if (all.some((each) => each.value === null || nameProblem(each, all))) return undefined;
  return Object.fromEntries(all.filter((each) => each.name).map(({ name, value }) => [name, value ?? ""]));
}

export function VariablesField(props: {
  declared: { key: string; value?: unknown }[];
  value: Given[];
  onChange: (value: Given[]) => void;
}) {
  const { declared, value: all, onChange } = props;
  const known = [...new Set(declared.map(({ key }) => key))];
  const losesType = (name: string) => scalarType(declared.find(({ key }) => key === name)?.value) !== "text";
  const set = (place: number, change: Partial<Given>) =>
    onChange(all.map((each, at) => (at === place ? { ...each, ...change } : each)));
  return (
    <Stack gap="xs" align="flex-start">
      {all.map((each, place) => (
        <Group key={place} gap="xs" align="flex-start" wrap="nowrap" w="100%">
          <Autocomplete
            aria-label={t("Name of variable {{number}}", { number: place + 1 })}
            placeholder={t("Name")}
            flex={1}
            data={known}
            value={each.name}
            onChange={(name) => set(place, { name })}
            error={nameProblem(each, all)}
          />
          <TextInput
            aria-label={t("Value of variable {{number}}", { number: place + 1 })}
            placeholder={t("Value")}
            autoComplete="off"
            description={
              losesType(each.name) &&
              t("A value set here is text, though {{name}} is not: code gets a string.", { name: each.name })
            }
            inputWrapperOrder={["input", "description", "error"]}
            flex={2}
            value={each.value ?? ""}
            onChange={(event) => set(place, { value: event.target.value })}
            error={each.value === null && t("Values are not kept, as they may be secret. Type it again, or remove it.")}
          />
          <IconButton
            icon={IconX}
            size="input-sm"
            label={t("Remove variable {{number}}", { number: place + 1 })}
            onClick={() => onChange(all.filter((other) => other !== each))}
          />
        </Group>
      ))}
      <Button
        variant="subtle"
        size="compact-sm"
        leftSection={<IconPlus size={16} />}
        onClick={() => onChange([...all, { name: "", value: "" }])}
      >
        {t("Set a variable for this run")}
      </Button>
    </Stack>
  );
}
