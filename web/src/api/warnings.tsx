/** What the server warns of when something is saved, and the question before a save that would stop a schedule. */
import { Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";

import { t } from "../i18n";
import { confirmed, LASTING } from "../ui/feedback";
import { Message, plainMessage, Subject } from "../ui/Message";
import type { FlowBody } from "./bodies";
import { api, type Api, call } from "./client";

interface Saved {
  resources: Api["Stored"][];
  findings: Omit<Api["Finding"], "within">[];
}

const ID = "save-warnings";
const MOST_SHOWN = 5;
const STOPS = "stops-schedule";

/** They stay until they are closed, or until the next save. Where several things were saved, each is named. */
export function sayWarnings({ resources, findings }: Saved) {
  const distinct = [...new Map(findings.map((each) => [each.ref.join() + each.message, each])).values()];
  if (!distinct.length) return void notifications.hide(ID);
  const notice = {
    id: ID,
    color: "yellow",
    ...LASTING,
    title: t("Saved, with warnings"),
    message: (
      <Stack gap={4} mah="30vh" style={{ overflow: "auto" }}>
        {distinct.slice(0, MOST_SHOWN).map((finding, place) => (
          <Text key={place} size="sm" className="prose">
            {resources.length > 1 && (
              <>
                <Subject of={finding.ref} />:{" "}
              </>
            )}
            <Message of={finding} />
          </Text>
        ))}
        {distinct.length > MOST_SHOWN && (
          <Text size="sm">{t("And {{number}} more.", { number: distinct.length - MOST_SHOWN })}</Text>
        )}
      </Stack>
    ),
  };
  // Of these two, one acts if it is already shown and the other if it is not.
  notifications.update(notice);
  notifications.show(notice);
}

async function stopping(flow_id: number, body: FlowBody) {
  const asked = { params: { path: { flow_id } }, body: { body: { ...body } } };
  // Whatever keeps lint from answering, the save itself meets and explains.
  const findings = await call(api.POST("/flows/{flow_id}/lint", asked)).catch(() => []);
  return findings.find(({ code }) => code === STOPS);
}

/** Whether to go on. It asks only if the flow would fail in an active schedule, and as it is saved it does not. */
export async function keepsSchedules(id: number, saved: FlowBody, body: FlowBody) {
  const found = await stopping(id, body);
  if (!found || (await stopping(id, saved))) return true;
  const consequence = `${plainMessage(found)} ${t("To work on it without touching its schedules, clone it first.")}`;
  return confirmed(t("Save a scheduled flow that cannot run?"), consequence, t("Save anyway"));
}
