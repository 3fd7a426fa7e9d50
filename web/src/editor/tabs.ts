import { useSearchParams } from "react-router";

import type { Api } from "../api/client";
import { t } from "../i18n";

export const TABS = { graph: t("Graph"), load: t("Load"), settings: t("Settings"), yaml: "YAML" };
export type Tab = keyof typeof TABS;

const KEYS: [Tab, string[]][] = [
  ["graph", ["nodes", "nome"]],
  [
    "load",
    [
      "load_type",
      "load_type_column",
      "write_mode",
      "lookback",
      "reconcile",
      "max_loss",
      "accept_warnings",
      "key_sweep",
    ],
  ],
  ["settings", ["tokenId", "development_variables", "tags", "owners"]],
];

/** Where it can be mended. Only the YAML shows a key that no form knows. */
export function tabOf({ where, code }: Api["Finding"]): Tab {
  const found = KEYS.find(([, keys]) => keys.includes(String(where[0])))?.[0];
  return found === "graph" || (found && code !== "unknown-key") ? found : "yaml";
}

export function useTab(): [Tab, (tab: Tab) => void] {
  const [search, setSearch] = useSearchParams();
  const asked = search.get("tab") ?? "";
  return [
    Object.hasOwn(TABS, asked) ? (asked as Tab) : "graph",
    (tab) => setSearch(tab === "graph" ? {} : { tab }, { replace: true }),
  ];
}
