import { Stack, Text } from "@mantine/core";

import { t } from "../i18n";
import { Failure, Loading } from "../ui/states";
import type { useRehearsal } from "./calls";
import { Samples, TableCounts, Verdict, Warnings } from "./Outcome";

/** A dry run, inside a dialog. */
export function Rehearsal({ of: { busy, ended, error } }: { of: ReturnType<typeof useRehearsal> }) {
  if (busy) return <Loading>{t("Working out what would change. Nothing is written.")}</Loading>;
  if (!ended) return <Failure error={error} />;
  return (
    <Stack gap="sm" role="region" aria-label={t("Result of the dry run")}>
      <Verdict run={ended} />
      <Warnings run={ended} />
      <TableCounts run={ended} />
      <Samples run={ended} />
      {ended.inserted > 0 && !ended.samples.length && (
        <Text size="sm" c="dimmed">
          {t("No value would change: the rows would be written again as they are.")}
        </Text>
      )}
    </Stack>
  );
}
