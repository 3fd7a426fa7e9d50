import { Radio, Stack, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";

import type { LoadType } from "../api/bodies";
import { createResource } from "../api/resources";
import { t } from "../i18n";
import { FormModal } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { EXTRACTIONS } from "./states";

const READS: Record<LoadType, string> = {
  Total: t("Reads the whole source on every run."),
  Temporal: t("Reads a range of dates, chosen for each run."),
  Incremental: t("Reads only what is newer than the last load."),
};

export function NewFlow({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const [name, setName] = useState("");
  const [type, setType] = useState<LoadType>("Total");
  const [column, setColumn] = useState("");
  const make = useMutation({
    mutationFn: () =>
      createResource("flow", {
        nome: name.trim(),
        load_type: type,
        ...(type !== "Total" && { load_type_column: column.trim() }),
        nodes: { Processors: [], Connections: [] },
      }),
    onSuccess: ({ id }) => navigate(`/flows/${id}`),
  });
  return (
    <FormModal
      title={t("New flow")}
      verb={t("Create")}
      busy={make.isPending}
      blocked={!name.trim() || (type !== "Total" && !column.trim())}
      onSubmit={make.mutate}
      onClose={onClose}
    >
      <TextInput
        label={t("Name")}
        data-autofocus
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <Radio.Group
        label={t("Extraction")}
        description={t("You can change it later, in the flow's Load section.")}
        value={type}
        onChange={(value) => setType(value as LoadType)}
      >
        <Stack gap="xs" mt="xs">
          {(Object.keys(READS) as LoadType[]).map((each) => (
            <Radio key={each} value={each} label={EXTRACTIONS[each]} description={READS[each]} />
          ))}
        </Stack>
      </Radio.Group>
      {type !== "Total" && (
        <TextInput
          label={type === "Temporal" ? t("Window column") : t("Cursor column")}
          description={
            type === "Temporal"
              ? t("A date that never changes, such as the day of the sale.")
              : t("A column that grows with every change, such as the time of the last update.")
          }
          value={column}
          onChange={(event) => setColumn(event.currentTarget.value)}
        />
      )}
      <Failure error={make.error} />
    </FormModal>
  );
}
