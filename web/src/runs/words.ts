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

export function hasEnded({ status }: Api["RunRecord"]) {
  return status !== "queued" && status !== "running";
}
