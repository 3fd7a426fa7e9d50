/** Makes nodes of files from the user's computer. */
import { Text } from "@mantine/core";

import { type Format, type Reader, readerFor, readerOf } from "../../files/formats";
import { pathOf } from "../../files/names";
import { checkSizes, upload } from "../../files/uploads";
import type { Point } from "../../graph/layout";
import { t } from "../../i18n";
import { chosen, sayWhyNot } from "../../ui/feedback";
import { type Addition, useAddAll, useNodeKinds } from "./actions";

const MOST_FILES = 10;
const FORMATS: { value: Format; label: string }[] = [
  { value: "csv", label: "CSV" },
  { value: "xlsx", label: t("Spreadsheet") },
  { value: "xml", label: "XML" },
  { value: "json", label: "JSON" },
  { value: "parquet", label: "Parquet" },
  { value: "fixed", label: t("Fixed width") },
  { value: "sped", label: "SPED" },
];

async function askedReader({ name }: File): Promise<Reader | undefined> {
  const format = await chosen(
    t("How should {{name}} be read?", { name }),
    <Text size="sm">
      {t("Its name does not tell. If it holds none of these formats, save it as one of them first.")}
    </Text>,
    FORMATS.map((each) => ({ ...each, variant: "light" })),
  );
  return format && readerOf(format);
}

/** Uploads files and adds a node for each. After a cancel or a failure, those that were uploaded still get theirs. */
export function useAddFiles() {
  const kinds = useNodeKinds();
  const addAll = useAddAll();
  return async (files: File[], at?: Point) => {
    if (files.length > MOST_FILES)
      return sayWhyNot(
        t("That would make {{nodes}} nodes. Zip the files and drop the zip: one node reads them all.", {
          nodes: files.length,
        }),
      );
    await checkSizes(files);
    const additions: Addition[] = [];
    try {
      for (const file of files) {
        const reader = (await readerFor(file)) ?? (await askedReader(file));
        const kept = reader && (await upload(file));
        const kind = kinds.find(({ name }) => name === reader?.kind);
        if (!kept || !kind) break;
        additions.push({ kind, title: kept.name, options: { Path: pathOf(kept.name), ...reader.options } });
      }
    } finally {
      addAll(additions, at);
    }
  };
}
