import { Text } from "@mantine/core";

import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { count } from "../ui/format";

const MOST_NAMED = 12;

/** Some of them may be hidden by the list's filters. */
export function ChosenNames({ flows }: { flows: Resource<"flow">[] }) {
  const names = flows.slice(0, MOST_NAMED).map(({ body }) => body.nome);
  return (
    <Text size="sm" className="prose">
      <b>{t("Flows: {{n}}", { n: count(flows.length) })}</b>
      <br />
      {names.join(", ") + (flows.length > MOST_NAMED ? ", …" : "")}
    </Text>
  );
}
