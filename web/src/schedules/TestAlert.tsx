import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconCheck, IconSend, IconX } from "@tabler/icons-react";

import type { ScheduleBody } from "../api/bodies";
import { api, call, long } from "../api/client";
import { same } from "../api/editing";
import type { Resource } from "../api/resources";
import { t } from "../i18n";
import { Message } from "../ui/Message";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";

const recipientsOf = ({ sendmail_emails: emails, notify }: ScheduleBody) => [emails ?? [], notify ?? []].flat();

/** The server sends only to saved recipients, since a URL's secrets are given to those alone. */
export function TestAlert({ body, stored }: { body: ScheduleBody; stored?: Resource<"schedule"> }) {
  const test = useAction({
    mutationFn: ({ id }: Resource<"schedule">) =>
      call(api.POST("/schedules/{schedule_id}/test-alert", { params: { path: { schedule_id: id } }, ...long() })),
  });
  if (!recipientsOf(body).length) return null;
  const isSaved = stored && same(recipientsOf(stored.body), recipientsOf(body));
  const isCurrent = isSaved && test.variables?.version === stored.version;
  // The server names a URL by its place.
  const named = (recipient: string) => body.notify?.[Number(/ notify\[(\d+)]/.exec(recipient)?.[1])] ?? recipient;
  return (
    <Stack gap="xs">
      <Group gap="sm">
        <Button
          variant="default"
          size="xs"
          leftSection={<IconSend size={14} />}
          disabled={!isSaved}
          loading={test.isPending}
          onClick={() => stored && test.mutate(stored)}
        >
          {t("Send a test alert")}
        </Button>
        {!isSaved && (
          <Text size="sm" c="dimmed">
            {t("Save it first.")}
          </Text>
        )}
      </Group>
      {isCurrent && <Failure error={test.error} />}
      {isCurrent &&
        test.data?.map(({ recipient, sent, problem, marks }) => (
          <Alert
            key={recipient}
            p="xs"
            className="prose"
            color={sent ? "green" : "red"}
            icon={sent ? <IconCheck /> : <IconX />}
            title={
              sent
                ? t("Sent to {{name}}", { name: named(recipient) })
                : t("Not sent to {{name}}", { name: named(recipient) })
            }
          >
            {problem && <Message of={{ problem, marks }} field="problem" />}
          </Alert>
        ))}
    </Stack>
  );
}
