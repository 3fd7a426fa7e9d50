import { Autocomplete, Code, Input, SimpleGrid, Text, TextInput } from "@mantine/core";
import { useState } from "react";

import { put } from "../../api/editing";
import { ChangesField } from "../../flows/ChangesField";
import { goesByVersion, LOAD_COLUMNS } from "../../flows/loads";
import { LearningNote } from "../../forms/learning";
import { t } from "../../i18n";
import { plainMessage } from "../../ui/Message";
import { useEditor } from "../store";
import { useColumns } from "./columns";
import classes from "./Load.module.css";

export const FIELDS = ["load_type_column", "lookback", "reconcile", "max_loss"] as const;
type Field = (typeof FIELDS)[number];
const ORDER: ("label" | "input" | "description" | "error")[] = ["label", "input", "description", "error"];

export function ColumnFields() {
  const { body, edit, readOnly, findings } = useEditor((state) => state);
  const { columns, learning } = useColumns();
  const field = (key: Field) => {
    const error = findings.find((each) => each.ref[0] === "flow" && each.where[0] === key && each.severity === "error");
    return {
      value: body[key] === false ? "off" : String(body[key] ?? ""),
      readOnly,
      error: error && plainMessage(error),
      inputWrapperOrder: ORDER,
    };
  };
  // A flow with no column goes by row version, except while one is about to be typed.
  const [wantsColumn, setWantsColumn] = useState(body.load_type !== "Incremental" || !!body.load_type_column);
  const byVersion = goesByVersion(body) && !wantsColumn;
  function chooseChanges(version: boolean) {
    setWantsColumn(!version);
    if (version)
      edit((flow) => {
        delete flow.load_type_column;
        delete flow.lookback;
      });
  }
  const set = (key: Field, text: string) =>
    edit((flow) => {
      if (key === "lookback" && /^[1-9]\d{0,14}$/.test(text)) flow.lookback = Number(text);
      else put(flow, key, text);
    }, key);
  const windowed = body.load_type === "Temporal";
  const column = (body.load_type_column || (windowed ? "DATA_EMISSAO" : "ATUALIZADO_EM")).toLowerCase();
  const cursor = typeof body.lookback === "number" ? "{LastDataPoint}" : "'{LastDataPoint}'";
  return (
    <>
      {body.load_type === "Incremental" && (
        <ChangesField byVersion={byVersion} onChange={chooseChanges} readOnly={readOnly} className={classes.choice} />
      )}
      {byVersion && <ChangedCondition error={field("load_type_column").error} />}
      {body.load_type !== "Total" && !byVersion && (
        <>
          <Autocomplete
            {...field("load_type_column")}
            label={LOAD_COLUMNS[body.load_type].label}
            description={LOAD_COLUMNS[body.load_type].about}
            data={columns}
            onFocus={readOnly ? undefined : learning.load}
            onChange={(text) => {
              setWantsColumn(true);
              set("load_type_column", text);
            }}
          />
          <LearningNote learning={learning} />
          <div>
            <Text size="sm" fw={600} mb={4}>
              {t("The query must cut the source, as in")}
            </Text>
            <Code block className="prose">
              {windowed ? `WHERE ${column} BETWEEN '{StartDate}' AND '{EndDate}'` : `WHERE ${column} > ${cursor}`}
            </Code>
          </div>
        </>
      )}
      <SimpleGrid cols={2} spacing="sm">
        {((body.load_type === "Incremental" && !byVersion) || body.lookback != null) && (
          <TextInput
            {...field("lookback")}
            label={t("Lookback")}
            description={t("Reads again from a little before the cursor: 10m, 2h, 3d, or a count.")}
            onChange={(event) => set("lookback", event.target.value)}
          />
        )}
        {(body.load_type !== "Total" || body.reconcile != null) && (
          <TextInput
            {...field("reconcile")}
            label={t("Reconcile every")}
            description={t("How often a server proves a scheduled flow's table against its source: 6h, 1d, or off.")}
            onChange={(event) => set("reconcile", event.target.value)}
          />
        )}
        <TextInput
          {...field("max_loss")}
          label={t("Brake: maximum loss")}
          description={t("A run that would lose more, and at least 100 rows, is stopped. 100% turns it off.")}
          placeholder="50%"
          onChange={(event) => set("max_loss", event.target.value)}
        />
      </SimpleGrid>
    </>
  );
}

function ChangedCondition({ error }: { error?: string }) {
  const processors = useEditor(({ body }) => body.nodes.Processors);
  // SQL Server keeps the version in a column, which the query names.
  const named = processors.some(({ kind }) => kind === "ExtractSQLServer");
  const [one, dot] = named ? ["{Changed:versao}", ".versao"] : ["{Changed}", ""];
  return (
    <Input.Wrapper
      labelElement="div"
      label={t("The query must cut the source, as in")}
      description={t("A join names each of its tables: {{condition}}", {
        condition: `{Changed:p${dot}} OR {Changed:i${dot}}`,
      })}
      error={error}
      inputWrapperOrder={ORDER}
    >
      <Code block className="prose" my={4}>{`WHERE ${one}`}</Code>
    </Input.Wrapper>
  );
}
