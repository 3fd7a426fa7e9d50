/** Carries a save past what happened meanwhile: another person's save, or its own whose reply was lost. */
import type { Bodies } from "../api/bodies";
import { api, ApiError, call, failedAs, refusal } from "../api/client";
import { same } from "../api/editing";
import type { Change, Kind, Resource } from "../api/resources";
import { t } from "../i18n";
import { sayDoneBut } from "../ui/feedback";
import type { Answers, Fields, Sides } from "./merge";
import { askAbout } from "./questions";
import { merged } from "./rules";
import { isStoredAs, withoutSecrets } from "./secrets";
import { labelOf } from "./words";

type Body = Bodies[Kind];
type Latest = (kind: Kind) => Promise<Resource<Kind>[]>;

export const MASK = "••••••";

/** The user was asked, and chose not to save. */
export class Declined extends ApiError {
  constructor(cause: string) {
    super(refusal(cause, t("Nothing was saved.")).problem);
  }
}

export class Removed extends ApiError {
  constructor(name: string) {
    super(refusal(t("{{name}} was removed while you were editing", { name }), t("Nothing was saved.")).problem);
  }
}

/** Every version that this page has read, since an edit may stand on any of them. */
const read = new Map<string, Body>();
/** By resource, the saves that got no reply: each as it was edited, and as it went after any merge. */
const unanswered = new Map<string, { edited: Change; sent: Body }[]>();

export function remember(kind: string, id: number, version: number, body: Body) {
  const key = `${kind}:${id}@${version}`;
  if (!read.has(key)) read.set(key, body);
}

const refOf = ({ kind, id }: Change) => `${kind}:${id}`;

export async function settling<T>(edits: Change[], send: (changes: Change[]) => Promise<T>, latest: Latest) {
  const notices = new Map<string, () => void>();
  for (let changes = edits; ;) {
    try {
      const saved = await send(changes);
      for (const change of changes) unanswered.delete(refOf(change));
      for (const say of notices.values()) say();
      return saved;
    } catch (error) {
      if (failedAs(error, "unreachable")) noteUnanswered(edits, changes);
      // An edit of an old version may be refused for what a newer one has mended.
      if (!failedAs(error, "conflict") && !failedAs(error, "invalid")) throw error;
      const all = new Map<Kind, Resource<Kind>[]>();
      for (const { kind } of changes) if (!all.has(kind)) all.set(kind, await latest(kind));
      const next: Change[] = [];
      for (const change of changes) {
        const now = all.get(change.kind)?.find(({ id }) => id === change.id);
        next.push(await caughtUp(change, now, notices));
      }
      if (next.every((change, at) => change === changes[at])) throw error;
      changes = next;
    }
  }
}

function noteUnanswered(edits: Change[], changes: Change[]) {
  edits.forEach((edited, at) => {
    const earlier = unanswered.get(refOf(edited)) ?? [];
    unanswered.set(refOf(edited), [{ edited, sent: (changes[at] ?? edited).body }, ...earlier]);
  });
}

/** The change, as one of the version that the tenant has now. */
async function caughtUp(change: Change, now: Resource<Kind> | undefined, notices: Map<string, () => void>) {
  const { kind, version, body: mine } = change;
  if (!now && version !== null) throw new Removed("nome" in mine ? mine.nome : "");
  // With no version, it was meant to be new. Only the variables are then the same resource.
  if (!now || now.version === version || (version === null && kind !== "variables")) return change;
  const own = unanswered
    .get(refOf(change))
    ?.find(({ edited, sent }) => edited.version === version && isStoredAs(kind, sent, now.body));
  if (own && own.sent === own.edited.body) return { ...change, version: now.version };
  const was = own ? withoutSecrets(kind, own.edited.body) : (read.get(`${refOf(change)}@${version}`) ?? {});
  const author = await authorOf(change);
  const body = await agreed(kind, [was as Body, mine, now.body], author);
  const taken = Object.keys({ ...mine, ...body }).filter((key) => !same((mine as Fields)[key], (body as Fields)[key]));
  const fields = taken.map((key) => labelOf(key)).join(", ");
  const title = t("It now has changes by {{name}} too", { name: author });
  if (fields) notices.set(refOf(change), () => sayDoneBut(title, t("Look them over: {{fields}}.", { fields })));
  return { ...change, body, version: now.version } as Change;
}

async function authorOf({ kind, id }: Change) {
  const params = { path: { kind, id }, query: { limit: 1 } };
  const [newest] = await call(api.GET("/resources/{kind}/{id}/versions", { params }));
  return newest?.savedBy ?? t("the command line");
}

/** Asks until no clash is open: one answer may bring another question. */
async function agreed(kind: Kind, sides: Sides<Body>, author: string) {
  const masked = sides.map((body) => withoutSecrets(kind, body, MASK)) as Sides<Body>;
  for (let answers: Answers = {}; ;) {
    const { body, clashes } = merged(kind, sides, answers);
    const open = clashes.filter(({ id }) => !answers[id]);
    if (!open.length) return body;
    const shown = merged(kind, masked, answers).clashes;
    const given = await askAbout(
      open.map((clash) => shown.find(({ id }) => id === clash.id) ?? { ...clash, mine: MASK, theirs: MASK }),
      author,
    );
    if (!given) throw new Declined(t("Someone else saved while you were editing"));
    answers = { ...answers, ...given };
  }
}
