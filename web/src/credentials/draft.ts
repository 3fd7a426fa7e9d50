/** A credential that is being edited. */
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import type { CredentialBody } from "../api/bodies";
import { api, call, long } from "../api/client";
import { same, withKey } from "../api/editing";
import { refreshResources, type Resource, saveResources } from "../api/resources";
import { saveEdit } from "../saving/edits";
import { namesVariable } from "../saving/secrets";
import { useAction } from "../ui/useAction";

export function useDraft(stored: Resource<"credential"> | undefined, blank: CredentialBody) {
  const [base, setBase] = useState(stored);
  const [body, setBody] = useState(stored?.body ?? blank);
  const dirty = !same(body, base?.body ?? blank);
  if (!dirty && stored && stored.id === base?.id && stored.version > base.version) {
    setBase(stored);
    setBody(stored.body);
  }
  const save = useAction({
    async mutationFn({ ifItConnects }: { ifItConnects: boolean }) {
      if (ifItConnects) await tryCredential(base?.id, body);
      return saveEdit("credential", base, body);
    },
    onSuccess(saved) {
      setBase(saved);
      setBody(saved.body);
    },
    onError: refreshResources,
  });
  return { base, body, setBody, dirty, save };
}

/** Connects with the credential as it is on the screen, and saves nothing. */
export function tryCredential(id: number | undefined, body: CredentialBody, check = false, signal?: AbortSignal) {
  return call(api.POST("/credential-trials", { body: { id, body: { ...body }, check }, ...long(signal) }));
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
