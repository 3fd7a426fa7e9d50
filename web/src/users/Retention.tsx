import { Alert, Button, Group, NumberInput, SimpleGrid, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Api, call, long } from "../api/client";
import { t } from "../i18n";
import { confirmed, sayDone } from "../ui/feedback";
import { count } from "../ui/format";
import { Failure, Loaded } from "../ui/states";
import { useAction } from "../ui/useAction";
import { refreshAccess } from "./calls";

type Periods = Api["Periods"];

const FIELDS: [keyof Periods, string, number][] = [
  ["runs", t("Days that runs stay"), 1],
  ["logs", t("Days that logs stay"), 1],
  ["versions", t("Days that earlier versions stay"), 1],
  ["audit", t("Days that the audit log stays"), 30],
];

/** Asks only if something would be deleted. */
async function agreed(going: Api["Expiring"]) {
  if (!Object.values(going).some(Boolean)) return true;
  const text = t(
    "Runs: {{runs}}. Firings: {{firings}}. Alerts: {{alerts}}. Lines of logs: {{logLines}}. Versions: {{versions}}. Audit entries: {{auditEntries}}. They cannot be brought back.",
    Object.fromEntries(Object.entries(going).map(([kind, number]) => [kind, count(number)])),
  );
  return confirmed(t("Delete the older records?"), text, t("Save and delete"));
}

function RetentionForm({ stored }: { stored: Api["Retention"] }) {
  const [body, setBody] = useState(stored.periods);
  const save = useAction({
    async mutationFn() {
      const { expiring } = await call(api.POST("/retention/preview", { body, ...long() }));
      if (!(await agreed(expiring))) return;
      await call(api.PUT("/retention", { body }));
      await refreshAccess();
      sayDone(t("The retentions are set."));
    },
  });
  return (
    <Stack p="md" maw={720}>
      {!stored.isSet && (
        <Alert color="yellow">
          {t("No retention is set, so this tenant keeps everything, and its catalog grows.")}
        </Alert>
      )}
      <Text size="sm">{t("Older records are deleted, but never one that undo or a flow's latest state needs.")}</Text>
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        {FIELDS.map(([name, label, least]) => (
          <NumberInput
            key={name}
            label={label}
            placeholder={t("For ever")}
            min={least}
            max={36500}
            allowDecimal={false}
            allowNegative={false}
            value={body[name] === "forever" ? "" : parseInt(body[name])}
            onChange={(days) => setBody({ ...body, [name]: days === "" ? "forever" : `${days}d` })}
          />
        ))}
      </SimpleGrid>
      {stored.runsHeldBy && (
        <Text size="sm">
          {t("Runs stay for {{retention}}, since undo reaches that far back in {{nome}}.", stored.runsHeldBy)}
        </Text>
      )}
      <Failure error={save.error} />
      <Group gap="xs">
        <Button loading={save.isPending} onClick={() => save.mutate()}>
          {t("Save")}
        </Button>
        <Button variant="default" onClick={() => setBody(stored.defaults)}>
          {t("Fill in the defaults")}
        </Button>
      </Group>
    </Stack>
  );
}

export function Retention() {
  const query = useQuery({ queryKey: ["access", "retention"], queryFn: () => call(api.GET("/retention")) });
  return <Loaded query={query}>{(stored) => <RetentionForm stored={stored} />}</Loaded>;
}
