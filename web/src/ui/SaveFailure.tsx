import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconGitMerge } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";

import type { Bodies } from "../api/bodies";
import { failedAs } from "../api/client";
import type { Merged } from "../api/editing";
import { type Kind, latest, type Resource } from "../api/resources";
import { t } from "../i18n";
import { Failure } from "./states";

interface Props<K extends Kind, T> {
  error: unknown;
  kind: K;
  id: number | undefined;
  merge: (theirs: Bodies[K]) => Merged<T>;
  /** The form goes on with `edited`, now as an edit of `theirs`. Nothing is saved yet. */
  onMerge: (edited: T, theirs: Resource<K>) => void;
}

/** Why a save failed. If someone else saved first, it offers to put both people's changes together. */
export function SaveFailure<K extends Kind, T>(props: Props<K, T>) {
  const { error, id } = props;
  return failedAs(error, "conflict") && id !== undefined ? <Conflict {...props} id={id} /> : <Failure error={error} />;
}

function Conflict<K extends Kind, T>({ error, kind, id, merge, onMerge }: Props<K, T> & { id: number }) {
  const query = useQuery({
    queryKey: ["theirs", kind, id],
    queryFn: async () => (await latest(kind, id)) ?? null,
    gcTime: 0,
  });
  const stored = query.data;
  if (stored === undefined) return <Failure error={query.error} retry={query.refetch} />;
  if (stored === null) return <Failure error={error} />;
  const { mine, theirs, clashes } = merge(stored.body);
  const choice = (label: string, edited: T) => (
    <Button size="xs" variant="default" onClick={() => onMerge(edited, stored)}>
      {label}
    </Button>
  );
  return (
    <Alert color="yellow" icon={<IconGitMerge />} title={t("Someone else saved while you were editing")}>
      <Stack gap="xs">
        <Text size="sm" className="prose">
          {clashes.length
            ? t(
                "Nothing was saved. You both changed: {{keys}}. Choose whose values stay there, then save again. All other changes are kept.",
                { keys: clashes.join(", ") },
              )
            : t(
                "Nothing was saved. Bring in their changes, look them over and save again. What you changed stays yours.",
              )}
        </Text>
        <Group gap="xs">
          {choice(clashes.length ? t("Keep my values") : t("Bring in their changes"), mine)}
          {clashes.length > 0 && choice(t("Take their values"), theirs)}
        </Group>
      </Stack>
    </Alert>
  );
}
