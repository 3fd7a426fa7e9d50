import { Radio, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import type { LoadType } from "../api/bodies";
import { createResource } from "../api/resources";
import { t } from "../i18n";
import { FormModal } from "../ui/FormModal";
import { Failure } from "../ui/states";
import { useAction } from "../ui/useAction";
import { ChangesField } from "./ChangesField";
import { EXTRACTIONS, LOAD_COLUMNS } from "./loads";

export function NewFlow({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const [name, setName] = useState("");
  const [type, setType] = useState<LoadType>("Total");
  const [column, setColumn] = useState("");
  const [byVersion, setByVersion] = useState(false);
  const hasColumn = type === "Temporal" || (type === "Incremental" && !byVersion);
  const make = useAction({
    mutationFn: () =>
      createResource("flow", {
        nome: name.trim(),
        load_type: type,
        ...(hasColumn && { load_type_column: column.trim() }),
        nodes: { Processors: [], Connections: [] },
      }),
    onSuccess: ({ id }) => navigate(`/flows/${id}`),
  });
  return (
    <FormModal
      title={t("New flow")}
      verb={t("Create")}
      busy={make.isPending}
      blocked={!name.trim() || (hasColumn && !column.trim())}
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
          {Object.entries(EXTRACTIONS).map(([value, { label, about }]) => (
            <Radio key={value} value={value} label={label} description={about} />
          ))}
        </Stack>
      </Radio.Group>
      {type === "Incremental" && <ChangesField byVersion={byVersion} onChange={setByVersion} />}
      {hasColumn && (
        <TextInput
          label={LOAD_COLUMNS[type].label}
          description={LOAD_COLUMNS[type].about}
          value={column}
          onChange={(event) => setColumn(event.currentTarget.value)}
        />
      )}
      <Failure error={make.error} />
    </FormModal>
  );
}
