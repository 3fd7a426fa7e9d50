import { useState } from "react";

/** A field's own form of a value, which may be unfinished. It starts again when the value changes from outside. */
export function useDrafted<T>(value: unknown, draftOf: () => T) {
  const mark = JSON.stringify(value);
  const [state, setState] = useState(() => ({ mark, draft: draftOf() }));
  if (state.mark !== mark) setState({ mark, draft: draftOf() });
  return [state.draft, (draft: T, meaning: unknown) => setState({ mark: JSON.stringify(meaning), draft })] as const;
}
