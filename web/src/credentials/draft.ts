/** A credential that is being edited. */
import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useBlocker } from "react-router";

import type { CredentialBody } from "../api/bodies";
import { createResource, refreshResources, type Resource, resourceOf, saveResources } from "../api/resources";
import { t } from "../i18n";
import { confirmed } from "../ui/feedback";

/** The `state` of a navigation that leaves no edit behind. */
export const SETTLED = { settled: true };

export function useDraft(stored: Resource<"credential"> | undefined, blank: CredentialBody) {
  const [base, setBase] = useState(stored);
  const [body, setBody] = useState(stored?.body ?? blank);
  const dirty = JSON.stringify(body) !== JSON.stringify(base?.body ?? blank);
  function take(saved: Resource<"credential">) {
    setBase(saved);
    setBody(saved.body);
  }
  const save = useMutation({
    /** `over` is a later version, which the user chose to replace. */
    async mutationFn(over?: number) {
      if (!base) return createResource("credential", body);
      if (!dirty) return base;
      const change = { kind: "credential", id: base.id, body, version: over ?? base.version } as const;
      const [saved] = (await saveResources([change])).resources;
      return saved ? resourceOf<"credential">(saved) : base;
    },
    onSuccess: take,
    onError: refreshResources,
  });
  useLeaving(dirty);
  return { base, body, setBody, dirty, save, take };
}

function useLeaving(dirty: boolean) {
  const blocker = useBlocker(({ nextLocation }) => dirty && !nextLocation.state?.settled);
  useEffect(() => {
    if (blocker.state !== "blocked") return;
    void confirmed(t("Leave without saving?"), t("The changes to this credential will be lost."), t("Leave")).then(
      (sure) => (sure ? blocker.proceed() : blocker.reset()),
    );
  }, [blocker]);
  useEffect(() => {
    if (!dirty) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [dirty]);
}
