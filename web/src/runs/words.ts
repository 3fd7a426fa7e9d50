import type { Api } from "../api/client";
import { t } from "../i18n";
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
