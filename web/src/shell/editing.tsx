/** Editing a resource's body, beside other people who may be doing the same. */
import { Alert, Button, Stack, Text } from "@mantine/core";
import { IconGitMerge } from "@tabler/icons-react";

import { api, call, failedAs } from "../api/client";
import { type Kind, resourceOf } from "../api/resources";
import { t } from "../i18n";
import { Failure } from "../ui/states";

export function same(one: unknown, other: unknown) {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** Sets a key, or removes it if the value is blank. */
export function put<T extends object, K extends keyof T>(target: T, key: K, value: T[K] | undefined) {
  if (value == null || value === "" || (Array.isArray(value) && !value.length)) Reflect.deleteProperty(target, key);
  else target[key] = value;
}

/** `theirs`, with the keys that `mine` changed since `base`. */
export function merged<T extends object>(base: T, mine: T, theirs: T): T {
  const both = { ...theirs };
  for (const key of Object.keys({ ...base, ...mine }) as (keyof T)[])
    if (!same(base[key], mine[key])) put(both, key, mine[key]);
  return both;
}

export async function latest<K extends Kind>(kind: K, id: number) {
  const all = await call(api.GET("/resources", { params: { query: { kind } } }));
  return all.map(resourceOf<K>).find((each) => each.id === id);
}

export function SaveFailure({ error, onMerge }: { error: unknown; onMerge: () => void }) {
  if (!failedAs(error, "conflict")) return <Failure error={error} />;
  return (
    <Alert color="yellow" icon={<IconGitMerge />} title={t("Someone else saved while you were editing")}>
      <Stack gap="xs" align="flex-start">
        <Text size="sm">
          {t("Nothing was saved. Bring in their changes, look them over and save again. What you changed stays yours.")}
        </Text>
        <Button size="xs" variant="default" onClick={onMerge}>
          {t("Bring in their changes")}
        </Button>
      </Stack>
    </Alert>
  );
}
