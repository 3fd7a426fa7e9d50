import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";

import { failedAs } from "./client";

export const SESSION = ["session"];

function onError(error: unknown) {
  // The login form then stands over the page, whose unsaved work stays.
  if (failedAs(error, "signed-out")) queries.setQueryData(SESSION, null);
}

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    queries: {
      staleTime: 2000,
      networkMode: "always",
      retry: (count, error) => count < 1 && failedAs(error, "unreachable"),
    },
    mutations: { networkMode: "always" },
  },
});
