/** How a saved copy stands, and what can be done to it now. */
import { Badge, Button, Group, Text } from "@mantine/core";

import { api, type Api, call, long } from "../api/client";
import { queries } from "../api/queries";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { confirmed } from "../ui/feedback";
import { count, rowCount } from "../ui/format";
import { Message, plainMessage } from "../ui/Message";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { When } from "../ui/When";

const STATUSES = {
  current: { label: t("Up to date"), color: "green" },
  behind: { label: t("Behind"), color: "gray" },
  failed: { label: t("Delivery failed"), color: "red" },
  held: { label: t("Waits for an admin"), color: "yellow" },
};

interface Said {
  text: string;
  bad?: boolean;
  /** Sending the whole table would mend it. */
  differs?: boolean;
  /** Of a comparison: the delivery that it holds for. */
  after?: string | null;
}

function ofDelivery({ sent, removed, added, ...rest }: Api["Delivered"]): Said {
  if (rest.problem) return { text: plainMessage(rest, "problem"), bad: true };
  if (sent === "whole") return { text: t("The whole table was delivered: {{rows}}.", { rows: rowCount(added) }) };
  const figures = { removed: count(removed), added: count(added) };
  return {
    text:
      sent === "difference"
        ? t("Delivered. Rows removed: {{removed}}, added: {{added}}.", figures)
        : t("There was nothing to send."),
  };
}

function ofCheck({ equal, rows, missing, extra, different, ...rest }: Api["CopyCheck"]): Said {
  if (equal) return { text: t("It equals the table: {{rows}}.", { rows: rowCount(rows) }) };
  const figures = { missing: count(missing), extra: count(extra), different: count(different) };
  const text =
    plainMessage(rest, "problem") ||
    t("It differs from the table. Rows missing: {{missing}}, extra: {{extra}}, different: {{different}}.", figures);
  return { text, bad: true, differs: true };
}

export function CopyStanding({ id, state }: { id: number; state: Api["CopyState"] }) {
  const { name: copyName, status, deliveredWhen, failingSince, nextTryWhen, problem } = state;
  const mayEdit = useMay("editor");
  const isAdmin = useMay("admin");
  const params = { path: { table_id: id } };
  async function deliver(how: { replace?: boolean; approve?: boolean } = {}) {
    const body = { copyName, ...how };
    return (await call(api.POST("/tables/{table_id}/deliver", { params, body, ...long() }))).map(ofDelivery)[0];
  }
  async function compare() {
    const body = { copyName };
    const [check] = await call(api.POST("/tables/{table_id}/verify-copies", { params, body, ...long() }));
    return check && { ...ofCheck(check), after: deliveredWhen };
  }
  async function allow() {
    const consequence = t("Whoever can read the copy sees every row and value, whatever the table's access rules say.");
    if (await confirmed(t("Deliver to {{name}}?", { name: copyName }), consequence, t("Allow it")))
      return deliver({ approve: true });
  }
  const work = useAction({
    mutationFn: ({ action }: { label: string; action: () => Promise<Said | undefined> }) => action(),
    onSettled: () => queries.invalidateQueries({ queryKey: ["table", "freshness"] }),
  });
  const button = (label: string, action: () => Promise<Said | undefined>) => (
    <Button
      variant="default"
      size="xs"
      disabled={work.isPending}
      loading={work.isPending && work.variables.label === label}
      onClick={() => work.mutate({ label, action })}
    >
      {label}
    </Button>
  );
  const times = [
    [t("Last delivery:"), deliveredWhen],
    [t("First failure:"), failingSince],
    [t("Next try:"), status === "failed" ? nextTryWhen : null],
  ] as const;
  const said = work.data?.after === undefined || work.data.after === deliveredWhen ? work.data : undefined;
  return (
    <>
      <Group gap="md">
        <Badge color={STATUSES[status].color}>{STATUSES[status].label}</Badge>
        {times.map(
          ([label, at]) =>
            at && (
              <Text key={label} size="sm" c="dimmed">
                {label} <When at={at} />
              </Text>
            ),
        )}
        <Group gap="xs" ml="auto">
          {status === "held"
            ? isAdmin && button(t("Allow it"), allow)
            : mayEdit && (
                <>
                  {said?.differs && button(t("Send the whole table"), () => deliver({ replace: true }))}
                  {button(t("Compare"), compare)}
                  {button(t("Deliver now"), deliver)}
                </>
              )}
        </Group>
      </Group>
      {problem && (
        <Text size="sm" className="prose">
          {status === "held" ? (
            t("The table has access rules, and no admin has allowed this copy.")
          ) : (
            <Message of={state} field="problem" />
          )}
        </Text>
      )}
      {said && said.text !== plainMessage(state, "problem") && (
        <Text size="sm" c={said.bad ? "var(--mantine-color-red-text)" : undefined} className="prose" role="status">
          {said.text}
        </Text>
      )}
      <Failure error={work.error} />
    </>
  );
}
