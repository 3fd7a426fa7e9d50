import { Alert, Checkbox, Group, TagsInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { api, call } from "../api/client";
import { put } from "../api/editing";
import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { Card } from "../ui/controls";
import { Findings, hasError, under } from "../ui/remarks";
import { TestAlert } from "./TestAlert";
import type { Form } from "./useSchedule";

const EVENTS = [
  ["sendmail_error", t("On a failure or a warning")],
  ["sendmail_missed", t("When it is late, or its agent is quiet")],
  ["sendmail_success", t("On success")],
] as const;

export function AlertsCard({ body, edit, findings, readOnly, stored }: Form & { stored?: Resource<"schedule"> }) {
  const channels = useQuery({ queryKey: ["alert-channels"], queryFn: () => call(api.GET("/alert-channels")) });
  const given = body.sendmail_emails ?? [];
  const emails = [given].flat().flatMap((text) => text.split(/[,;\n]/).flatMap((each) => each.trim() || []));
  return (
    <Card title={t("Alerts")} about={t("Who is told when something goes wrong.")}>
      <TagsInput
        label={t("E-mails")}
        placeholder={emails.length ? undefined : "etl@example.com"}
        splitChars={[",", ";"]}
        error={hasError(findings, ["sendmail_emails"])}
        value={emails}
        onChange={(list) =>
          edit((draft) => {
            put(draft, "sendmail_emails", typeof given === "string" ? list.join("; ") : list);
            // An address with no event would be told nothing.
            if (!emails.length && EVENTS.every(([key]) => !draft[key])) draft.sendmail_error = true;
          })
        }
      />
      <Findings findings={under(findings, ["sendmail_emails"])} />
      {emails.length > 0 && channels.data?.mail === false && (
        <Alert color="yellow" p="xs">
          {t(
            "This server cannot send e-mail until whoever runs it names a mail server. A chat or a webhook needs none.",
          )}
        </Alert>
      )}
      <Group>
        {EVENTS.map(([key, label]) => (
          <Checkbox
            key={key}
            label={label}
            checked={Boolean(body[key])}
            onChange={({ target: { checked } }) => edit((draft) => put(draft, key, checked || null))}
          />
        ))}
      </Group>
      <TagsInput
        label={t("Slack, Teams, Telegram or webhooks")}
        description={t(
          "Apprise URLs. Viewers can read them, so keep a token in a secret variable and write {NAME}. Such a URL gets alerts once an admin has saved or approved it.",
        )}
        placeholder={body.notify?.length ? undefined : "slack://{SLACK_TOKEN:raw}/#etl"}
        splitChars={[]}
        error={hasError(findings, ["notify"])}
        value={body.notify ?? []}
        onChange={(list) => edit((draft) => put(draft, "notify", list))}
      />
      <Findings findings={under(findings, ["notify"])} />
      {!readOnly && <TestAlert body={body} stored={stored} />}
    </Card>
  );
}
