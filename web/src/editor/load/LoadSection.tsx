import { Alert, Code, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useState } from "react";

import { tableIdsOf, uniqueKey, type WriteMode } from "../../api/bodies";
import type { Api } from "../../api/client";
import { useResourceMap } from "../../api/resources";
import { goesByVersion } from "../../flows/loads";
import { t } from "../../i18n";
import { Card } from "../../ui/controls";
import { Message } from "../../ui/Message";
import { Loaded } from "../../ui/states";
import { useEditor } from "../store";
import { ColumnFields, FIELDS } from "./ColumnFields";
import { Destinations } from "./Destinations";
import { FlowProof } from "./FlowProof";
import classes from "./Load.module.css";
import { PairFields } from "./PairFields";
import { type Choices, modeOf, refusalOf, useLoadChoices } from "./pairs";
import { Simulator } from "./Simulator";
import { SweepBox } from "./SweepBox";

/** Extraction, write mode, column, destination, deletion sync and the simulator. */
export function LoadSection() {
  const { saved, body } = useEditor((state) => state);
  const choices = useLoadChoices(saved.id, body);
  return (
    <div className={classes.section}>
      <Loaded query={choices}>{(found) => <Cards choices={found} />}</Loaded>
    </div>
  );
}

function Cards({ choices }: { choices: Choices }) {
  const { body, findings } = useEditor((state) => state);
  const table = useResourceMap("table").get(tableIdsOf(body)[0] ?? 0);
  const [tried, setTried] = useState<WriteMode>();
  const mode = tried ?? modeOf(choices, body);
  const own = findings.filter((each) => each.ref[0] === "flow");
  return (
    <div className={classes.columns}>
      <Stack>
        <Card title={t("Load")}>
          <PairFields choices={choices} simulate={setTried} />
          <ColumnFields />
          <FindingAlerts all={own.filter(aboutLoad)} />
        </Card>
        <Card title={t("Destination table")}>
          <Destinations />
          <FlowProof />
        </Card>
        <Card title={t("Deletions at the source")}>
          <SweepBox applies={choices.sweepable.includes(body.load_type)} />
          <FindingAlerts
            all={own.filter((each) => each.where[0] === "key_sweep" && each.code !== "sweep-not-allowed")}
          />
        </Card>
      </Stack>
      <Card title={t("Simulator")} about={t("The real planner, on a few sample rows. Your data is not touched.")}>
        {goesByVersion(body) && (
          <Text size="sm">{t("The sample goes by a column. By row version, no change falls behind the cursor.")}</Text>
        )}
        <Simulator
          loadType={body.load_type}
          mode={mode}
          unique={table ? uniqueKey(table.body).length > 0 : mode === "upsert"}
          sweep={!!body.key_sweep}
          refused={!!refusalOf(choices, body.load_type, mode)}
          back={tried && (() => setTried(undefined))}
        />
      </Card>
    </div>
  );
}

/** A field shows its own errors. */
function aboutLoad({ where: [key], code, severity }: Api["Finding"]) {
  if (FIELDS.some((field) => field === key)) return severity !== "error";
  return (
    key === "load_type" ||
    key === "write_mode" ||
    key === "accept_warnings" ||
    /^(window-|cursor-|partial-|changed-|filter-unswept)/.test(code)
  );
}

function FindingAlerts({ all }: { all: Api["Finding"][] }) {
  return all.map(({ code, severity, ...finding }, place) => (
    <Alert key={place} color={severity === "error" ? "red" : "yellow"} icon={<IconAlertTriangle />} py="xs">
      <Text size="sm" className="prose">
        <Code>{code}</Code> <Message of={finding} links="aside" />
      </Text>
    </Alert>
  ));
}
