import { same } from "../api/editing";
import { t } from "../i18n";

/** For a sentence that is drawn from an edit: it is a fact only once the edit is saved. */
export function onceSaved(saved: unknown, edited: unknown, sentence: string) {
  return same(saved, edited) ? sentence : t("Once you save: {{sentence}}", { sentence });
}
