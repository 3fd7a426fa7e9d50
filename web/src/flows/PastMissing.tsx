import { Alert } from "@mantine/core";

import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { useFlowStates } from "./states";

/** Names those of the flows that a window would leave without their past. */
export function PastMissing({ flows }: { flows: Resource<"flow">[] }) {
  const lacking = new Set(useFlowStates().data?.flatMap(({ flowId, needsTotal }) => (needsTotal ? [flowId] : [])));
  const names = flows.flatMap(({ id, body }) => (lacking.has(id) ? [body.nome] : [])).join(", ");
  if (!names) return null;
  return (
    <Alert color="yellow" p="xs" className="prose">
      {t("A window does not bring earlier rows, so these need one run as Total: {{names}}", { names })}
    </Alert>
  );
}
