/** The tenant's resources: reading, making, saving and removing them. */
import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { confirming } from "../ui/feedback";
import type { Bodies } from "./bodies";
import { api, type Api, call, long } from "./client";
import { queries } from "./queries";
import { sayWarnings } from "./warnings";

export type Kind = keyof Bodies;

export interface Resource<K extends Kind> {
  id: number;
  version: number;
  body: Bodies[K];
  managed: {
    _state?: "draft" | "published" | "inconsistent";
    /** Of a credential: the secrets that it lost when it was pointed elsewhere. */
    _dropped?: string[];
    /** Of a clone: what each of its tables stands for. */
    _origin?: { tables: Record<string, { ref: Api["Ref"] } | null> };
    deskId?: number | null;
    cloned_from?: number | null;
    criado_em?: string;
    criado_por?: number;
    alterado_em?: string;
    alterado_por?: number;
    publicado_em?: string;
  };
}

export function resourceOf<K extends Kind>({ ref, version, body, managed }: Api["Stored"]): Resource<K> {
  return { id: Number(ref[1]), version, body: body as unknown as Bodies[K], managed };
}

async function fetchResources<K extends Kind>(kind: K) {
  return (await call(api.GET("/resources", { params: { query: { kind } } }))).map(resourceOf<K>);
}

/** As the server has it now, past the cache. */
export async function latest<K extends Kind>(kind: K, id: number) {
  return (await fetchResources(kind)).find((each) => each.id === id);
}

export function useResources<K extends Kind>(kind: K) {
  return useQuery({
    queryKey: ["resources", kind],
    queryFn: () => fetchResources(kind),
  });
}

/** By id; empty until they have come. */
export function useResourceMap<K extends Kind>(kind: K): Map<number, Resource<K>> {
  const { data } = useResources(kind);
  return useMemo(() => new Map(data?.map((each) => [each.id, each])), [data]);
}

/** For a Select. */
export function useChoices(kind: Exclude<Kind, "variables">) {
  const { data } = useResources(kind);
  return useMemo(() => data?.map(({ id, body }) => ({ value: String(id), label: body.nome })) ?? [], [data]);
}

/** After anything that changed resources. */
export function refreshResources() {
  return queries.invalidateQueries({ queryKey: ["resources"] });
}

export async function createResource<K extends Exclude<Kind, "variables">>(kind: K, body: Bodies[K]) {
  const made = await confirming((accept) =>
    call(api.POST("/resources/{kind}", { params: { path: { kind } }, body: { body: { ...body }, accept } })),
  );
  // A new flow is unfinished by nature, and its editor lists what it lacks.
  if (kind !== "flow") sayWarnings({ resources: [made], findings: made.findings });
  await refreshResources();
  return resourceOf<K>(made);
}

export type Change = { [K in Kind]: { kind: K; id: number; body: Bodies[K]; version: number | null } }[Kind];

/** All or nothing. `version` is the one that was edited: if it is no longer the last, this fails as a `conflict`. */
export async function saveResources(changes: Change[], dryRun = false) {
  const sent = changes.map(({ kind, id, body, version }) => ({
    ref: [kind, id],
    body: { ...body },
    baseVersion: version,
  }));
  const send = (accept: string[]) => call(api.POST("/changes", { body: { changes: sent, dryRun, accept }, ...long() }));
  if (dryRun) return send([]);
  const saved = await confirming(send);
  sayWarnings(saved);
  await refreshResources();
  return saved;
}

export async function removeResource(kind: Kind, id: number, force = false) {
  await call(api.DELETE("/resources/{kind}/{id}", { params: { path: { kind, id }, query: { force } }, ...long() }));
  await refreshResources();
}
