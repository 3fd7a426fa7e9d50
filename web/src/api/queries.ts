import { QueryClient } from "@tanstack/react-query";

import { api, failedAs } from "./client";

export const SESSION = ["session"];

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: 2000,
      networkMode: "always",
      retry: (count, error) => count < 1 && failedAs(error, "unreachable"),
    },
    mutations: { networkMode: "always" },
  },
});

api.use({
  // The session may have ended, or the role changed.
  onResponse({ response, schemaPath }) {
    if ([401, 403].includes(response.status) && schemaPath !== "/api/v1/auth/me")
      void queries.invalidateQueries({ queryKey: SESSION }, { cancelRefetch: false });
  },
});
