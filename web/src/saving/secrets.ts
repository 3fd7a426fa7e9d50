/** The secrets that are typed into a body, and that the tenant never gives back. */
import { produce } from "immer";

import type { Bodies, CredentialBody } from "../api/bodies";
import { isMap, same } from "../api/editing";

export const SECRET_CONFIG = ["JsonKey", "secureFields", "private_key", "session_token"];
const REFERENCE = /SECRET_[0-9a-f]{12}/;

/** Whether a secret's field holds only a `{VARIABLE}`, which is no secret itself. */
export function namesVariable(text: unknown) {
  return typeof text === "string" && /^\{[\p{L}_][\p{L}\d_]*\}$/u.test(text);
}

/** With a mask in place of each, or with none, without them. */
export function withoutSecrets<K extends keyof Bodies>(kind: K, body: Bodies[K], mask?: string): Bodies[K] {
  function hide(owner: object | null | undefined, key: string) {
    if (!owner || Reflect.get(owner, key) == null) return;
    if (mask) Reflect.set(owner, key, mask);
    else Reflect.deleteProperty(owner, key);
  }
  return produce(body, (draft) => {
    if (kind === "credential") {
      const { password, config } = draft as CredentialBody;
      if (!namesVariable(password)) hide(draft as object, "password");
      for (const key of SECRET_CONFIG) if (!namesVariable(config?.[key])) hide(config, key);
    } else if (kind === "variables") {
      const secret = (draft as Bodies["variables"]).items?.filter((each) => each.is_secret) ?? [];
      for (const each of secret.flatMap((item) => [item, ...(item.agent_overrides ?? [])])) hide(each, "value");
    }
  });
}

/** Whether the tenant would store `sent` as `stored`, in which a password in a text has become a reference. */
export function isStoredAs<K extends keyof Bodies>(kind: K, sent: Bodies[K], stored: Bodies[K]) {
  function matches(own: unknown, kept: unknown): boolean {
    if (typeof kept === "string" && REFERENCE.test(kept)) {
      const around = kept.split(new RegExp(`\\{${REFERENCE.source}\\}`));
      return own != null && around.every((text) => String(own).includes(text));
    }
    if (!(isMap(own) && isMap(kept)) && !(Array.isArray(own) && Array.isArray(kept))) return same(own, kept);
    return Object.keys({ ...own, ...kept }).every((key) => matches(Reflect.get(own, key), Reflect.get(kept, key)));
  }
  return matches(withoutSecrets(kind, sent), stored);
}
