/** A list's filters live in its address, so that a link or a reload shows the same list. */
import { useEffect, useRef } from "react";
import { useSearchParams } from "react-router";

import { SearchField } from "./controls";
import { folded } from "./format";

export function useFilters() {
  const [filters, setFilters] = useSearchParams();
  function change(changes: Record<string, string | string[]>) {
    const next = new URLSearchParams(location.search);
    for (const [name, values] of Object.entries(changes)) {
      next.delete(name);
      for (const value of [values].flat()) if (value) next.append(name, value);
    }
    setFilters(next, { replace: true });
  }
  return [filters, change] as const;
}

/** Tells whether a folded text holds every word of the search. */
export function matcher(search: string) {
  const words = folded(search).split(/\s+/);
  return (text: string) => words.every((word) => text.includes(word));
}

export const byName = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" }).compare;

export function SearchBox(props: { value: string; onChange: (value: string) => void; hint: string }) {
  // The address follows the keys a moment later, and must not write over them.
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = props.value;
  }, [props.value]);
  return <SearchField ref={input} flex={1} maw={420} placeholder={props.hint} onChange={props.onChange} />;
}
