/** The tenant's resources: reading, making, saving and removing them. */
import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { isStoredAs } from "../saving/secrets";
import { remember, settling } from "../saving/settling";
import { confirming } from "../ui/feedback";
import type { Bodies } from "./bodies";
import { api, type Api, call, failedAs, long } from "./client";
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
  const resource = { id: Number(ref[1]), version, body: body as unknown as Bodies[K], managed };
  remember(String(ref[0]), resource.id, version, resource.body);
  return resource;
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

export type Numbered = Exclude<Kind, "variables">;

/** The creations that got no reply, each with the ids that its kind had before. */
const unanswered = new Set<{ kind: Kind; body: Bodies[Numbered]; known: number[] }>();

/** What an earlier try under this name made, though its reply was lost. */
async function madeUnheard<K extends Numbered>(kind: K, name: string) {
  const tries = [...unanswered].filter((each) => each.kind === kind && each.body.nome === name);
  const all = tries.length ? await fetchResources(kind) : [];
  const isMade = ({ id, body }: Resource<K>) =>
    tries.some((each) => !each.known.includes(id) && isStoredAs<Kind>(kind, each.body, body));
  return { tries, found: all.findLast(isMade) };
}

export async function createResource<K extends Numbered>(kind: K, body: Bodies[K]): Promise<Resource<K>> {
  const { tries, found } = await madeUnheard(kind, body.nome);
  const known = queries.getQueryData<Resource<K>[]>(["resources", kind])?.map(({ id }) => id) ?? [];
  async function make() {
    const made = await confirming((accept) =>
      call(api.POST("/resources/{kind}", { params: { path: { kind } }, body: { body: { ...body }, accept } })),
    );
    // Of a flow with no nodes yet, the server says only that, and so does its editor.
    if (!("nodes" in body) || body.nodes.Processors.length) sayWarnings({ resources: [made], findings: made.findings });
    return made;
  }
  try {
    const made = found
      ? ((await saveResources([{ ...found, kind, body } as Change])).resources[0] as Api["Stored"])
      : await make();
    for (const each of tries) unanswered.delete(each);
    await refreshResources();
    return resourceOf<K>(made);
  } catch (error) {
    if (failedAs(error, "unreachable")) unanswered.add({ kind, body, known: known.filter((id) => id !== found?.id) });
    throw error;
  }
}

export type Change = { [K in Kind]: { kind: K; id: number; body: Bodies[K]; version: number | null } }[Kind];

function sendChanges(changes: Change[], dryRun: boolean, accept: string[]) {
  const sent = changes.map(({ kind, id, body, version }) => ({
    ref: [kind, id],
    body: { ...body },
    baseVersion: version,
  }));
  return call(api.POST("/changes", { body: { changes: sent, dryRun, accept }, ...long() }));
}

/**
 * All or nothing. `version` is the one that was edited. What others saved since is merged in, and the user is asked
 * about any clash; so a form must go on from the resources that come back.
 */
export async function saveResources(changes: Change[], dryRun = false) {
  if (dryRun) return sendChanges(changes, true, []);
  const send = (settled: Change[]) => confirming((accept) => sendChanges(settled, false, accept));
  const saved = await settling(changes, send, fetchResources);
  sayWarnings(saved);
  await refreshResources();
  return saved;
}

export async function removeResource(kind: Kind, id: number, force = false) {
  await call(api.DELETE("/resources/{kind}/{id}", { params: { path: { kind, id }, query: { force } }, ...long() }));
  await refreshResources();
}
