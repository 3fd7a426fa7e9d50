import { Alert } from "@mantine/core";

import { type Kind, useResources } from "../api/resources";
import { t } from "../i18n";

export const REMOVED = t("It has been removed. Your changes to it can still be saved as a new one.");

export function useIsRemoved(kind: Kind, id: number | undefined) {
  const { data } = useResources(kind);
  return id !== undefined && data !== undefined && !data.some((each) => each.id === id);
}

export function RemovedNote({ kind, id }: { kind: Kind; id: number | undefined }) {
  return useIsRemoved(kind, id) && <Alert color="yellow">{REMOVED}</Alert>;
}
