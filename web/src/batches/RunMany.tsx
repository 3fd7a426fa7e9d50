import { Input, Text } from "@mantine/core";
import { useState } from "react";

import type { Api } from "../api/client";
import type { Resource } from "../api/resources";
import { ChosenNames } from "../flows/ChosenNames";
import { PastMissing } from "../flows/PastMissing";
import { t } from "../i18n";
import { ContextField } from "../runs/ContextField";
import { isComplete } from "../runs/contexts";
import { FormModal } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { useStartBatch } from "./calls";

const USUAL = "Temporal:Days:30";

interface Props {
  flows: Resource<"flow">[];
  /** The steps of a batch that is run again. */
  before?: Api["Step"][];
  onClose: () => void;
}

export function RunMany({ flows, before = [], onClose }: Props) {
  const [first, ...others] = before.map((step) => step.context ?? "");
  const [context, setContext] = useState(first && others.every((each) => each === first) ? first : "");
  const [window, setWindow] = useState([first, ...others].find((each) => each?.startsWith("Temporal")) ?? USUAL);
  const start = useStartBatch();
  const ready = flows.filter(({ managed }) => managed._state !== "inconsistent");
  const needsWindow = ["", "Incremental"].includes(context) && ready.some(({ body }) => body.load_type === "Temporal");
  return (
    <FormModal
      title={t("Run the chosen flows")}
      verb={t("Run")}
      size="lg"
      busy={start.isPending}
      blocked={!ready.length || !isComplete(context) || (needsWindow && !isComplete(window))}
      onSubmit={() =>
        start.mutate({
          flowIds: ready.map(({ id }) => id),
          context: context || null,
          window: needsWindow ? window : null,
        })
      }
      onClose={onClose}
    >
      <ChosenNames flows={ready} />
      {ready.length < flows.length && (
        <Text size="sm">{t("Left out, as they are unfinished: {{n}}", { n: flows.length - ready.length })}</Text>
      )}
      <Text size="sm" c="dimmed">
        {t("Each runs after those that feed it. If one fails, those that read its table are skipped.")}
      </Text>
      <ContextField hasSweep value={context} onChange={setContext} />
      {needsWindow && (
        <Input.Wrapper
          role="group"
          label={t("Temporal flows")}
          description={t("One whose table is empty is loaded whole. The others read this:")}
        >
          <ContextField loadType="Temporal" hasSweep={false} value={window} onChange={setWindow} />
        </Input.Wrapper>
      )}
      {context.startsWith("Temporal") && <PastMissing flows={ready} />}
      <Failure error={start.error} />
    </FormModal>
  );
}
