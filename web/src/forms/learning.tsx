/** Names that cost a query at a source. They are asked for on need, and kept. */
import { Group, Loader, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { api, call, long } from "../api/client";
import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { worded } from "../ui/states";

export interface Learning {
  /** Call it on focus. It does nothing once they are known. */
  load: () => void;
  loading: boolean;
  unasked: boolean;
  error: unknown;
}

interface Lazy {
  data: unknown;
  error: unknown;
  isFetching: boolean;
  refetch: (options: { cancelRefetch: boolean }) => unknown;
}

export const ON_NEED = { enabled: false, retry: false, gcTime: 15 * 60_000 };

export function learningOf(queries: Lazy[]): Learning {
  return {
    load: () =>
      queries.forEach((each) => each.data === undefined && !each.isFetching && each.refetch({ cancelRefetch: false })),
    loading: queries.some((each) => each.isFetching),
    unasked: queries.some((each) => each.data === undefined && !each.isFetching && !each.error),
    error: queries.find((each) => each.error)?.error,
  };
}

/** The handlers of a field that wants them. It may have the focus before it is known whom to ask. */
export function useOnFocus({ load, unasked }: Learning) {
  const [focused, setFocused] = useState(false);
  useEffect(() => {
    if (focused && unasked) load();
  });
  function onFocus() {
    setFocused(true);
    // A failure is tried again.
    if (!unasked) load();
  }
  return { onFocus, onBlur: () => setFocused(false) };
}

export function useSourceTables(credential: Resource<"credential"> | undefined) {
  const params = { path: { credential_id: credential?.id ?? 0 } };
  const query = useQuery({
    ...ON_NEED,
    queryKey: ["source-tables", credential?.id, credential?.version],
    queryFn: ({ signal }) =>
      call(api.POST("/credentials/{credential_id}/inspect", { params, body: { listTables: true }, ...long(signal) })),
  });
  return { tables: query.data?.tables ?? [], ...learningOf(credential ? [query] : []) };
}

export function LearningNote({ learning: { loading, error } }: { learning: Learning }) {
  if (!loading && !error) return null;
  return (
    <Group gap={6} wrap="nowrap" role="status">
      {loading && <Loader size={12} />}
      <Text size="xs" c="dimmed" lineClamp={3} className="prose">
        {loading ? t("Reading the columns…") : t("No columns to offer: {{cause}}", { cause: worded(error).cause })}
      </Text>
    </Group>
  );
}
