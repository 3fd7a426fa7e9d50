/** The flow that is being edited. Every part of the editor reads it, and changes it only through `edit`. */
import { type Draft, produce } from "immer";
import { createContext, use } from "react";
import { createStore, type StoreApi, useStore } from "zustand";

import type { FlowBody, FlowNode } from "../api/bodies";
import type { Api } from "../api/client";
import { same } from "../api/editing";
import type { Resource } from "../api/resources";
import { carriedOver } from "../saving/rules";
import { followed } from "./comparing";

const MOST_UNDONE = 200;
const ONE_EDIT_MS = 1000;

export interface EditorState {
  /** As the tenant last gave it. */
  saved: Resource<"flow">;
  body: FlowBody;
  readOnly: boolean;
  /** The `internalId` of the node whose form is open. */
  selected: string | null;
  /** What lint last said of `body`. */
  findings: Api["Finding"][];
  /** The body that lint last saw. */
  linted: FlowBody | null;
  lintFailure: unknown;
  /** YAML that was typed, and is not applied to `body` yet. */
  typed: string | null;
  past: FlowBody[];
  future: FlowBody[];
  /** Edits with one `field` that follow closely, as keystrokes do, are undone together. */
  edit: (change: (body: Draft<FlowBody>) => void, field?: string) => void;
  editNode: (id: string, change: (node: Draft<FlowNode>) => void, field?: string) => void;
  undo: () => void;
  redo: () => void;
}

export function editorStore(saved: Resource<"flow">, readOnly: boolean) {
  let last = { field: undefined as string | undefined, at: 0 };
  return createStore<EditorState>((set, get) => ({
    saved,
    body: saved.body,
    readOnly,
    selected: null,
    findings: [],
    linted: null,
    lintFailure: null,
    typed: null,
    past: [],
    future: [],
    edit(change, field) {
      const { body, past } = get();
      const next = produce(body, change);
      if (next === body || get().readOnly) return;
      const goesOn = field !== undefined && field === last.field && Date.now() - last.at < ONE_EDIT_MS;
      last = { field, at: Date.now() };
      set({ ...followed(get(), next), past: goesOn ? past : [...past.slice(1 - MOST_UNDONE), body], future: [] });
    },
    editNode(id, change, field) {
      get().edit(
        (body) => {
          const node = body.nodes.Processors.find((each) => each.internalId === id);
          if (node) change(node);
        },
        field && `${id}.${field}`,
      );
    },
    undo() {
      const { body, past, future } = get();
      last.at = 0;
      const next = past.at(-1);
      if (next) set({ ...followed(get(), next), past: past.slice(0, -1), future: [body, ...future] });
    },
    redo() {
      const { body, past, future } = get();
      last.at = 0;
      if (future[0]) set({ ...followed(get(), future[0]), past: [...past, body], future: future.slice(1) });
    },
  }));
}

export type EditorStore = StoreApi<EditorState>;

/** Whether access rules keep the flow's options from this viewer. The server then gives it as version 0. */
export function useMasked() {
  return useEditor(({ saved }) => saved.version === 0);
}

export function isUnsaved({ body, saved, typed }: EditorState) {
  return typed !== null || !same(body, saved.body);
}

/** Goes on from another saved version. Undo then brings back only `past`. */
export function rebase(store: EditorStore, saved: Resource<"flow">, body = saved.body, past: FlowBody[] = []) {
  store.setState({ ...followed(store.getState(), body), saved, typed: null, past, future: [] });
}

/** Goes on from what a save of `sent` stored, and keeps what was edited meanwhile. */
export function afterSave(store: EditorStore, sent: FlowBody, stored: Resource<"flow">) {
  const { saved, body, typed } = store.getState();
  if (stored.version < saved.version) return;
  if (same(stored.body, sent)) return store.setState({ saved: stored });
  // YAML that was typed meanwhile lacks what the save merged in. It stays on its version, so the next save merges too.
  if (typed !== null) return;
  // No undo may bring back a typed password, which is now a reference, or take out another person's changes.
  rebase(store, stored, carriedOver("flow", sent, body, stored.body));
}

export const EditorContext = createContext<StoreApi<EditorState> | null>(null);

/** For handlers, which need the state only when they are called. */
export function useEditorStore() {
  const store = use(EditorContext);
  if (!store) throw new Error("outside the editor");
  return store;
}

export function useEditor<T>(select: (state: EditorState) => T): T {
  return useStore(useEditorStore(), select);
}
