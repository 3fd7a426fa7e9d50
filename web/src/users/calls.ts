import { useQuery } from "@tanstack/react-query";

import { api, call } from "../api/client";
import { queries, SESSION } from "../api/queries";
import { t } from "../i18n";
import { type Role, ROLES } from "../shell/session";

export const ROLE_NAMES: Record<Role, string> = { viewer: t("Viewer"), editor: t("Editor"), admin: t("Admin") };
export const ROLE_CHOICES = ROLES.map((value) => ({ value, label: ROLE_NAMES[value] }));

export function useUsers() {
  return useQuery({ queryKey: ["access", "users"], queryFn: () => call(api.GET("/users")) });
}

/** The session too: the change may have been to one's own role. */
export async function refreshAccess() {
  await queries.invalidateQueries({ queryKey: SESSION });
  await queries.invalidateQueries({ queryKey: ["access"] });
}
