import type { Api } from "../api/client";
import { t } from "../i18n";
import { count, rowCount } from "../ui/format";
import { contextText } from "./contexts";

const ACTIONS = { verify: t("Verification"), repair: t("Repair", {}, "noun") };

/** What a run was asked to do. */
export function runText({ action, context }: Api["RunRecord"]) {
  if (action === "undo") return t("Undo");
  if (action === "publish") return t("Publication");
  return action === "verify" || action === "repair"
    ? `${ACTIONS[action]} · ${contextText(context)}`
    : contextText(context);
}

/** The codes of the doubts that stopped a run, or refused a sweep. */
export function doubtsOf({ action, warnings }: Api["RunRecord"]) {
  const open = action === "verify" ? [] : warnings.filter((each) => each.doubt && !each.accepted);
  return [...new Set(open.map((each) => each.code))];
}

export function hasEnded({ status }: Api["RunRecord"]) {
  return status !== "queued" && status !== "running";
}

const LOADED = [
  /^(\S+) rows? arrived: (\S+) inserted, (\S+) updated, (\S+) deleted\.$/,
  /^Leitura de (\S+) linhas?: inseridas: (\S+), atualizadas: (\S+), excluídas: (\S+)\.$/,
];

/** A run's message is stored in the language of whoever started it. That of a plain load is put in the reader's. */
export function inOwnLanguage(run: Api["RunRecord"]) {
  const found = LOADED.flatMap((form) => form.exec(run.message)?.slice(1) ?? []);
  if (!found.length) return run;
  const [rows = 0, inserted = 0, updated = 0, deleted = 0] = found.map((text) => Number(text.replace(/\D/g, "")));
  const message = t("{{rows}} arrived: {{inserted}} inserted, {{updated}} updated, {{deleted}} deleted.", {
    rows: rowCount(rows),
    inserted: count(inserted),
    updated: count(updated),
    deleted: count(deleted),
  });
  return { ...run, message };
}
