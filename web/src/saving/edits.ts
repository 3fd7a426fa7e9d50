/** Saving a form, whatever has become of its resource meanwhile. */
import { useState } from "react";

import type { Bodies } from "../api/bodies";
import {
  type Change,
  createResource,
  type Kind,
  type Numbered,
  refreshResources,
  type Resource,
  resourceOf,
  saveResources,
} from "../api/resources";
import { t } from "../i18n";
import { plainMessage } from "../ui/Message";
import { askToSaveAsNew } from "./questions";
import { withoutSecrets } from "./secrets";
import { Declined, Removed } from "./settling";

const LOSSES: Partial<Record<Kind, string>> = {
  flow: t("A new flow is a draft that no schedule names, and any password in its nodes must be typed again."),
  table: t("A new table is empty, and no flow loads it yet."),
  credential: t("The stored password went with it, so type it again."),
};

/** Without a `base` it is made. If `base` was removed, the user may save it as a new one, which has another id. */
export async function saveEdit<K extends Numbered>(kind: K, base: Resource<K> | undefined, body: Bodies[K]) {
  if (!base) return createResource(kind, body);
  try {
    const [saved] = (await saveResources([{ kind, id: base.id, body, version: base.version } as Change])).resources;
    return saved ? resourceOf<K>(saved) : base;
  } catch (error) {
    return savedAsNew(error, kind, body);
  }
}

/** Throws the error again, unless it is that the resource was removed. */
export async function savedAsNew<K extends Numbered>(error: unknown, kind: K, body: Bodies[K]) {
  if (!(error instanceof Removed)) throw error;
  void refreshResources();
  if (await askToSaveAsNew(body.nome, withoutSecrets(kind, body), LOSSES[kind])) return createResource(kind, body);
  throw new Declined(plainMessage(error.problem, "cause"));
}

/** The resource of this id or, once someone has removed it, the last that was seen: edits to it stay on the screen. */
export function useKept<K extends Kind>(all: Resource<K>[] | undefined, id: number) {
  const found = all?.find((each) => each.id === id);
  const [last, setLast] = useState(found);
  if (found && found !== last) setLast(found);
  return found ?? (last?.id === id ? last : undefined);
}
