import { Alert, Anchor, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { Link } from "react-router";

import { t } from "../i18n";
import { count } from "../ui/format";
import { labelOf, type Proposed } from "./ProposalsTable";

interface Props {
  tables: Proposed[];
  vanished: { place: string[]; flowId: number }[];
}

/** How the source stands beside the flows that it has. */
export function SourceNews({ tables, vanished }: Props) {
  const known = tables.filter(({ discovered }) => discovered);
  const grown = known.filter(({ newColumns }) => newColumns.length);
  const facts = [
    t("Without a flow: {{n}}.", { n: count(tables.length - known.length) }),
    t("With a flow, and left as they are: {{n}}.", { n: count(known.length) }),
    grown.length > 0 && t("With new columns: {{n}}.", { n: count(grown.length) }),
  ];
  return (
    <>
      {known.length > 0 && (
        <Text size="sm" fw={500}>
          {facts.filter(Boolean).join(" ")}
        </Text>
      )}
      {vanished.length > 0 && (
        <Alert color="yellow" p="xs" icon={<IconAlertTriangle />} title={t("No longer in the source")}>
          {t("Their rows stay, and their flows will fail. Open each flow, to point it at another table or remove it.")}
          <Stack gap={0} mah={90} align="flex-start" style={{ overflow: "auto" }}>
            {vanished.map(({ place, flowId }) => (
              <Anchor key={flowId} component={Link} to={`/flows/${flowId}`} size="sm">
                {labelOf(place)}
              </Anchor>
            ))}
          </Stack>
        </Alert>
      )}
    </>
  );
}
