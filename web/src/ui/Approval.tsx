/** What waits for an admin's approval in a resource, and giving it. */
import { Alert, Button, Code, Modal, Stack, Text } from "@mantine/core";
import { IconShieldQuestion } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Api, call, long } from "../api/client";
import { type Kind, refreshResources } from "../api/resources";
import { t } from "../i18n";
import { useMay } from "../shell/session";
import { sayDone } from "./feedback";
import { DialogButtons } from "./FormModal";
import { Failure } from "./states";
import { useAction } from "./useAction";

const ROUTE = "/resources/{kind}/{id}/approval";
/** These could hide a part of a text, or turn its direction. */
const UNSEEN = /(?![\t\n ]|\r\n)[\p{C}\p{Z}]/gu;

interface Place {
  kind: Kind;
  id: number;
}

function about({ kind, name }: Api["WaitingText"]) {
  if (kind === "script")
    return [
      t("The script of the node {{name}}", { name }),
      t("This server cannot confine scripts: this one could read all that the server can."),
    ];
  if (kind === "odbc")
    return [
      t("The ODBC connection {{name}}", { name }),
      t("This server cannot confine an ODBC driver: it could read any file that the server can."),
    ];
  if (kind === "alert")
    return [t("The alert URL {{name}}", { name }), t("The secret variables that it names would be sent there.")];
  return [t("The value of {{name}}", { name }), t("It is part of an alert URL that holds a secret variable.")];
}

function visible(text: string) {
  return text.replace(UNSEEN, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

/** Nothing, while nothing is held up. */
export function ApprovalButton({ kind, id }: Place) {
  const { data } = useQuery({
    queryKey: ["resources", kind, id, "approval"],
    queryFn: () => call(api.GET(ROUTE, { params: { path: { kind, id } } })),
  });
  // What is approved is what was opened, whatever is fetched meanwhile.
  const [shown, setShown] = useState<Api["Waiting"]>();
  return (
    <>
      {data?.texts.some(({ needed }) => needed) && (
        <Button
          variant="light"
          color="yellow"
          flex="none"
          leftSection={<IconShieldQuestion size={16} />}
          onClick={() => setShown(data)}
        >
          {t("Needs approval")}
        </Button>
      )}
      {shown && <Review kind={kind} id={id} shown={shown} onClose={() => setShown(undefined)} />}
    </>
  );
}

function Review({ kind, id, shown, onClose }: Place & { shown: Api["Waiting"]; onClose: () => void }) {
  const isAdmin = useMay("admin");
  const approve = useAction({
    mutationFn: () =>
      call(api.POST(ROUTE, { params: { path: { kind, id } }, body: { digest: shown.digest }, ...long() })),
    onSuccess() {
      sayDone(t("It was approved."));
      onClose();
    },
    onSettled: refreshResources,
  });
  return (
    <Modal opened size="xl" title={t("Approval of version {{version}}", { version: shown.version })} onClose={onClose}>
      <Stack>
        {shown.texts.map((each, place) => {
          const [title, risk] = about(each);
          return (
            <Stack key={place} gap={4}>
              <Text size="sm" fw={600}>
                {title}
              </Text>
              {each.needed && (
                <Text size="xs" c="dimmed">
                  {risk}
                </Text>
              )}
              {each.text === null ? (
                <Alert color="yellow">
                  {isAdmin
                    ? t("A secret that an editor gave, which cannot be shown. If in doubt, give it a value yourself.")
                    : t("Not shown to you")}
                </Alert>
              ) : (
                <Code block style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
                  {visible(each.text)}
                </Code>
              )}
            </Stack>
          );
        })}
        {approve.error && <Failure error={approve.error} />}
        {isAdmin ? (
          <DialogButtons verb={t("Approve")} busy={approve.isPending} onPress={approve.mutate} onClose={onClose} />
        ) : (
          <Text size="sm">{t("Ask an admin to approve it.")}</Text>
        )}
      </Stack>
    </Modal>
  );
}
