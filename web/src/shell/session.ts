import { createContext, use } from "react";

import type { Api } from "../api/client";

export type Role = Api["Membership"]["role"];
export const ROLES: Role[] = ["viewer", "editor", "admin"];

export interface Session {
  me: Api["Me"];
  tenant: Api["Membership"];
}

export const SessionContext = createContext<Session | null>(null);

function useSession() {
  const session = use(SessionContext);
  if (!session) throw new Error("outside the gate");
  return session;
}

/** Whether the page stands under the notice that its user's access has ended. */
export const ShutOutContext = createContext(false);

export function useMe() {
  return useSession().me;
}

export function useTenant() {
  return useSession().tenant;
}

/** Only decides what is offered: the server checks every call. */
export function useMay(least: Role) {
  return ROLES.indexOf(useTenant().role) >= ROLES.indexOf(least);
}
