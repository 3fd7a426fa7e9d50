/** The English text is the key. `pt-BR.json` holds the Portuguese, which a test wants complete. */
import i18next from "i18next";

import portuguese from "./pt-BR.json";

export type Language = "en" | "pt-BR";

const wish = localStorage.getItem("language") ?? navigator.language;
export const language: Language = wish.toLowerCase().startsWith("pt") ? "pt-BR" : "en";
document.documentElement.lang = language;

void i18next.init({
  lng: language,
  fallbackLng: false,
  resources: { "pt-BR": { translation: portuguese } },
  keySeparator: false,
  nsSeparator: false,
  initAsync: false,
  showSupportNotice: false,
  // React escapes what it shows.
  interpolation: { escapeValue: false },
});

/** Translates a literal, and fills its `{{fields}}`. A `context` tells apart two meanings of one English text. */
export function t(message: string, values: Record<string, string | number> = {}, context?: string): string {
  return i18next.t(message, { replace: values, context });
}

/** The server's texts change too, so the page starts again. */
export function chooseLanguage(chosen: Language) {
  localStorage.setItem("language", chosen);
  location.reload();
}
