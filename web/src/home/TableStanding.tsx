import { Badge } from "@mantine/core";

import type { Api } from "../api/client";
import { t } from "../i18n";
import type { Problem } from "./problems";

/** What is gravest about a table, in a few words. Nothing, if all is well. */
export function TableStanding({ table, problems }: { table: Api["TableHealth"]; problems: Problem[] }) {
  const [problem] = problems;
  const lag = table.freshness === "stale" ? t("Stale") : table.freshness === "behind" && t("Behind");
  const label = problem?.needsPerson ? problem.summary : lag || problem?.summary;
  return (
    label && (
      <Badge color={problem?.needsPerson ? "red" : "yellow"} title={label}>
        {label}
      </Badge>
    )
  );
}
