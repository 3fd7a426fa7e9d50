/** A credential that is being edited. */
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import type { CredentialBody } from "../api/bodies";
import { same } from "../api/editing";
import { createResource, refreshResources, type Resource, resourceOf, saveResources } from "../api/resources";

export function useDraft(stored: Resource<"credential"> | undefined, blank: CredentialBody) {
  const [base, setBase] = useState(stored);
  const [body, setBody] = useState(stored?.body ?? blank);
  const dirty = !same(body, base?.body ?? blank);
  function take(saved: Resource<"credential">, edited = saved.body) {
    setBase(saved);
    setBody(edited);
  }
  const save = useMutation({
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
