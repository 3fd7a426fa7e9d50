/** How each kind of node is shown. One that is not listed, as a plug-in's, goes by its name. */
import {
  type Icon,
  IconAdjustmentsCode,
  IconArrowMerge,
  IconBrandCSharp,
  IconBrandPython,
  IconDatabase,
  IconFileSpreadsheet,
  IconFileTypeCsv,
  IconLayersIntersect,
  IconPuzzle,
  IconSparkles,
  IconSql,
  IconStack2,
  IconTable,
  IconTableImport,
  IconWorld,
} from "@tabler/icons-react";

import { SINK } from "../api/bodies";
import { t } from "../i18n";

export interface KindLook {
  icon: Icon;
  label: string;
  /** One of the theme's. */
  color: string;
}

const READS = "blue";
const TRANSFORMS = "violet";
const LOADS = "teal";

const LOOKS = new Map<string, KindLook>([
  ["ExtractSQLServer", { icon: IconDatabase, label: "SQL Server", color: READS }],
  ["ExtractOracleDB", { icon: IconDatabase, label: "Oracle", color: READS }],
  ["ExtractInterSystemsIRIS", { icon: IconDatabase, label: "InterSystems IRIS", color: READS }],
  ["ExtractStaticCSV", { icon: IconFileTypeCsv, label: "CSV", color: READS }],
  ["ExtractFile", { icon: IconFileSpreadsheet, label: t("File"), color: READS }],
  ["ExtractLakehouse", { icon: IconTable, label: "Lakehouse", color: READS }],
  ["ExtractDatalake", { icon: IconStack2, label: "Datalake", color: READS }],
  ["HTTPRequest", { icon: IconWorld, label: t("HTTP request"), color: READS }],
  ["AIExtract", { icon: IconSparkles, label: t("AI extraction"), color: TRANSFORMS }],
  ["Join", { icon: IconLayersIntersect, label: "Join", color: TRANSFORMS }],
  ["Union", { icon: IconArrowMerge, label: "Union", color: TRANSFORMS }],
  ["SQLProcessor", { icon: IconSql, label: "SQL", color: TRANSFORMS }],
  ["PythonProcessor", { icon: IconBrandPython, label: "Python", color: TRANSFORMS }],
  ["PythonConfigurator", { icon: IconAdjustmentsCode, label: t("Configurator"), color: TRANSFORMS }],
  ["CSharpProcessor", { icon: IconBrandCSharp, label: "C#", color: TRANSFORMS }],
  [SINK, { icon: IconTableImport, label: t("Data warehouse"), color: LOADS }],
]);

export function kindLook(kind: string): KindLook {
  const source = /^Extract(.+)/.exec(kind)?.[1];
  return (
    LOOKS.get(kind) ??
    (source ? { icon: IconDatabase, label: source, color: READS } : { icon: IconPuzzle, label: kind, color: "gray" })
  );
}
