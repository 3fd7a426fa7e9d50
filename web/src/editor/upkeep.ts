/** What goes on by itself while a flow is open. */
import { useWindowEvent } from "@mantine/hooks";
import { useEffect } from "react";

import { api, type Api, call } from "../api/client";
import { same } from "../api/editing";
import { type Resource, useResources } from "../api/resources";
import { isUnsaved, rebase, useEditor, useEditorStore, useMasked } from "./store";

const PAUSE_MS = 300;
const TEXT_FIELDS = "input:not([type=checkbox], [type=radio], [readonly]), textarea, [contenteditable=true]";

/** Lints the body after each pause in the edits. Gives the failure, if it could not. */
export function useLinting() {
  const store = useEditorStore();
  const body = useEditor((state) => state.body);
  const id = useEditor((state) => state.saved.id);
  const { data: tables } = useResources("table");
  const { data: credentials } = useResources("credential");
  const masked = useMasked();
  useEffect(() => {
    // Lint would find fault with the masks.
    if (masked) return;
    const stop = new AbortController();
    const timer = setTimeout(async () => {
      try {
        const asked = { params: { path: { flow_id: id } }, body: { body: { ...body } }, signal: stop.signal };
        const findings = (await call(api.POST("/flows/{flow_id}/lint", asked))) as Api["Finding"][];
        const now = store.getState();
        if (now.body === body && !same(now.findings, findings)) store.setState({ findings });
        store.setState({ linted: body, lintFailure: null });
      } catch (error) {
        if (!stop.signal.aborted) store.setState({ lintFailure: error });
      }
    }, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [store, id, body, tables, credentials, masked]);
  return useEditor((state) => state.lintFailure);
}

/** Takes up what the tenant has now, unless unsaved edits stand on something older: saving settles that. */
export function useFollowing(latest: Resource<"flow">) {
  const store = useEditorStore();
  useEffect(() => {
    const now = store.getState();
    if (latest.version && latest.version < now.saved.version) return;
    if (same(latest.body, now.saved.body) || same(latest.body, now.body)) store.setState({ saved: latest });
    else if (!isUnsaved(now)) rebase(store, latest);
  }, [store, latest]);
}

/** A text field keeps its own undo. */
export function useShortcuts(save: () => unknown) {
  const store = useEditorStore();
  useWindowEvent("keydown", (event) => {
    const key = event.key?.toLowerCase();
    const { target } = event;
    const { undo, redo, typed } = store.getState();
    if (
      !(event.ctrlKey || event.metaKey) ||
      event.altKey ||
      !(target instanceof HTMLElement || target instanceof SVGElement)
    )
      return;
    if (key === "s") event.preventDefault();
    if (target.closest("[aria-modal]") && !target.closest("[data-in-editor]")) return;
    if (key === "s") {
      // Some fields hand over their text only when they are left.
      target.blur();
      target.focus();
      save();
    } else if ((key === "z" || key === "y") && typed === null && !target.closest(TEXT_FIELDS)) {
      event.preventDefault();
      (key === "y" || event.shiftKey ? redo : undo)();
    }
  });
}
