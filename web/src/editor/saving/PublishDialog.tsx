import { Button, Checkbox, Radio, Select, Stack, Text, TextInput } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, ApiError, call, codesOf, long } from "../../api/client";
import { createResource, refreshResources, useChoices, useResourceMap } from "../../api/resources";
import { t } from "../../i18n";
import { sayDone } from "../../ui/feedback";
import { FormModal } from "../../ui/FormModal";
import { advises } from "../../ui/marks";
import { Message } from "../../ui/Message";
import { unnamed } from "../../ui/remedies";
import { Failure } from "../../ui/states";
import { useAction } from "../../ui/useAction";
import type { DialogProps } from "./Versions";

const NEW_DESK = "new";

const isBraked = (error: unknown) => error instanceof ApiError && advises(error.problem, "force");

/** Each refusal has its own answer, and an answer holds for no other. */
interface Answers {
  accept: string[];
  force: boolean;
}

const UNANSWERED: Answers = { accept: [], force: false };

export function PublishDialog({ flow, onClose }: DialogProps) {
  const navigate = useNavigate();
  const desks = useChoices("dw-desk");
  const isClone = Boolean(flow.managed.cloned_from) && !flow.managed.deskId;
  const original = useResourceMap("flow").get(flow.managed.cloned_from ?? 0);
  const [chosen, setChosen] = useState<string | null>(null);
  const [deskName, setDeskName] = useState("");
  const [asNew, setAsNew] = useState(false);
  const [copyData, setCopyData] = useState(false);
  const desk = chosen ?? String(flow.managed.deskId ?? original?.managed.deskId ?? desks[0]?.value ?? NEW_DESK);
  const replaces = isClone && !asNew;
  const publish = useAction({
    async mutationFn(answers: Answers) {
      const deskId = desk === NEW_DESK ? (await createResource("dw-desk", { nome: deskName.trim() })).id : Number(desk);
      setChosen(String(deskId));
      const body = { deskId, version: flow.version, new: asNew, copyData: replaces && copyData, ...answers };
      return call(api.POST("/flows/{flow_id}/publish", { params: { path: { flow_id: flow.id } }, body, ...long() }));
    },
    async onSuccess({ flow: { target }, notes, marks, run }) {
      await refreshResources();
      sayDone(t("The flow was published."));
      const noted = notes.map((message, place) => ({ message, marks: { message: marks?.[`notes.${place}`] ?? [] } }));
      for (const each of [...noted, ...(run?.warnings ?? [])])
        notifications.show({ message: <Message of={each} />, color: "yellow", autoClose: false });
      onClose();
      if (target.ref[1] !== flow.id) await navigate(`/flows/${target.ref[1]}`, { replace: true });
    },
    onError: refreshResources,
  });
  const given = publish.variables ?? UNANSWERED;
  const doubts = codesOf(publish.error);
  return (
    <FormModal
      size={520}
      title={t("Publish the flow")}
      verb={t("Publish")}
      busy={publish.isPending}
      onSubmit={() => publish.mutate(UNANSWERED)}
      onClose={onClose}
    >
      <Text size="sm">
        {t("The flow goes on a desk, where everyone in the tenant sees it. Who reads its tables does not change.")}
      </Text>
      {desks.length > 0 && (
        <Select
          label={t("Desk")}
          data={[...desks, { value: NEW_DESK, label: t("A new desk…") }]}
          value={desk}
          onChange={setChosen}
          allowDeselect={false}
        />
      )}
      {desk === NEW_DESK && (
        <TextInput
          data-autofocus
          required
          withAsterisk={false}
          label={t("Name of the new desk")}
          value={deskName}
          onChange={(event) => setDeskName(event.target.value)}
        />
      )}
      {isClone && (
        <Radio.Group
          label={t("This flow is a clone")}
          value={String(asNew)}
          onChange={(value) => setAsNew(value === "true")}
        >
          <Stack gap="sm" mt="xs">
            <Radio
              value="false"
              label={t("Replace the original")}
              description={t(
                "{{name}} takes this definition, and keeps its name, schedules and tables. The clone is removed.",
                { name: original?.body.nome ?? unnamed(["flow", flow.managed.cloned_from ?? 0]) },
              )}
            />
            {replaces && (
              <Checkbox
                ml={32}
                label={t("Copy the clone's rows")}
                description={t("They take the place of those that the original loaded.")}
                checked={copyData}
                onChange={(event) => setCopyData(event.target.checked)}
              />
            )}
            <Radio value="true" label={t("Publish as a new flow")} description={t("The original stays as it is.")} />
          </Stack>
        </Radio.Group>
      )}
      <Failure error={publish.error}>
        {replaces && doubts.length > 0 && (
          <Button
            size="xs"
            variant="default"
            onClick={() => publish.mutate({ ...given, accept: [...given.accept, ...doubts] })}
          >
            {t("Publish anyway")}
          </Button>
        )}
        {replaces && isBraked(publish.error) && (
          <Button size="xs" variant="outline" color="red" onClick={() => publish.mutate({ ...given, force: true })}>
            {t("Lift the brake and publish")}
          </Button>
        )}
      </Failure>
    </FormModal>
  );
}
