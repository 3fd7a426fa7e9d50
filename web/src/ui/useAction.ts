// eslint-disable-next-line no-restricted-imports
import { type DefaultError, useMutation, type UseMutationOptions, type UseMutationResult } from "@tanstack/react-query";
import { useMemo } from "react";

import { presses } from "./presses";

/**
 * As `useMutation`, but a double click or a repeated key does the work once.
 * With a `scope` each press waits its turn instead, for work that looks at what is left to do.
 */
export function useAction<Data = unknown, Failure = DefaultError, Variables = void, Context = unknown>(
  options: UseMutationOptions<Data, Failure, Variables, Context>,
): UseMutationResult<Data, Failure, Variables, Context> {
  const mutation = useMutation(options);
  const { mutateAsync: start, reset: clear } = mutation;
  const once = useMemo(() => {
    const { press, forget } = presses<Data>();
    const mutateAsync: typeof start = (...given) => press(given[0], () => start(...given));
    return {
      mutateAsync,
      mutate: (...given: Parameters<typeof start>) => void mutateAsync(...given),
      reset() {
        forget();
        clear();
      },
    };
  }, [start, clear]);
  return options.scope ? mutation : { ...mutation, ...once };
}
