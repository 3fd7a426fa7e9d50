/** A credential that is being edited. */
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import type { CredentialBody } from "../api/bodies";
import { same, withKey } from "../api/editing";
import { createResource, refreshResources, type Resource, resourceOf, saveResources } from "../api/resources";
import { useAction } from "../ui/useAction";

export function useDraft(stored: Resource<"credential"> | undefined, blank: CredentialBody) {
  const [base, setBase] = useState(stored);
  const [body, setBody] = useState(stored?.body ?? blank);
  const dirty = !same(body, base?.body ?? blank);
  function take(saved: Resource<"credential">, edited = saved.body) {
    setBase(saved);
    setBody(edited);
  }
  const save = useAction({
    async mutationFn() {
      if (!base) return createResource("credential", body);
      if (!dirty) return base;
      const change = { kind: "credential", id: base.id, body, version: base.version } as const;
      const [saved] = (await saveResources([change])).resources;
      return saved ? resourceOf<"credential">(saved) : base;
    },
    onSuccess: (saved) => take(saved),
    onError: refreshResources,
  });
  return { base, body, setBody, dirty, save, take };
}

/** Whether a secret's field holds only a `{VARIABLE}`, which is no secret itself. */
export function namesVariable(text: string | null | undefined) {
  return /^\{[\p{L}_][\p{L}\d_]*\}$/u.test(text ?? "");
}

/** Whether a stored secret is dropped, or would be by saving, and is not typed again. The server tells the latter. */
export function useDropsSecret(base: Resource<"credential"> | undefined, body: CredentialBody, edited: boolean) {
  const [settled] = useDebouncedValue(body, 300);
  const asked = namesVariable(settled.password)
    ? settled
    : withKey(settled, "password", settled.password ? "-" : undefined);
  const { data } = useQuery({
    queryKey: ["credential-drops", base?.id, base?.version, asked],
    async queryFn() {
      if (!base) return false;
      const { findings } = await saveResources([{ ...base, kind: "credential", body: asked }], true);
      return findings.some(({ code }) => code === "secret-dropped" || code === "secret-withheld");
    },
    enabled: Boolean(base) && edited,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const given = (name: string) =>
    name === "password" ? body.password || body.password_env : body.config?.[name.replace("config.", "")];
  return (edited && Boolean(data)) || Boolean(base?.managed._dropped?.some((name) => !given(name)));
}
