/** Calls to the server, typed by its OpenAPI. A failure is thrown as an ApiError. */
import createClient from "openapi-fetch";

import { language, t } from "../i18n";
import { repeats } from "./repeats";
import type { components, paths } from "./schema";

export type Api = components["schemas"];

/** Every page's address starts with `/t/<id>`. */
export const tenantId = Number(/^\/t\/(\d+)/.exec(location.pathname)?.[1] ?? 0);

export class ApiError extends Error {
  constructor(readonly problem: Api["Problem"]) {
    super(problem.cause);
  }
}

export function failedAs(error: unknown, kind: string): error is ApiError {
  return error instanceof ApiError && error.problem.error === kind;
}

/** The codes that a request must accept to get past this refusal. */
export function codesOf(error: unknown) {
  return error instanceof ApiError ? error.problem.accept : [];
}

/** A failure that the page finds by itself, to be shown as the server's are. */
export function refusal(cause: string, advice: string) {
  return new ApiError({ error: "refused", cause, advice, findings: [], accept: [] });
}

function unreachable() {
  const advice = t("Check your network. If that is fine, tell whoever runs the server.");
  return new ApiError({
    error: "unreachable",
    cause: t("The server cannot be reached."),
    advice,
    findings: [],
    accept: [],
  });
}

/** The address of a route. Those of the tenant are written without their `/api/v1/tenants/<id>`. */
export function address(path: string) {
  return path.startsWith("/api/") ? path : `/api/v1/tenants/${tenantId}${path === "/" ? "" : path}`;
}

class TenantRequest extends Request {
  constructor(path: RequestInfo | URL, options?: RequestInit) {
    super(address(String(path)), options);
  }
}

export const api = createClient<paths>({
  Request: TenantRequest,
  // Another site's page cannot send the first of these.
  headers: { "X-Comporta": "1", "Accept-Language": language },
});
api.use(repeats);

type Reply<T> = Promise<{ data?: T; error?: unknown; response: Response }>;

/** As in `await call(api.GET("/runs"))`. */
export async function call<T>(reply: Reply<T>): Promise<T> {
  const { data, error, response } = await reply.catch((failure: unknown) => {
    throw failure instanceof DOMException && failure.name === "AbortError" ? failure : unreachable();
  });
  if (response.ok) return data as T;
  throw error && typeof error === "object" && "cause" in error ? new ApiError(error as Api["Problem"]) : unreachable();
}

/**
 * The option for a call that may take long, as in `api.POST("/sql", { body, ...long(signal) })`.
 * It then comes as events, which keep a proxy from hanging up; an abort stops the work on the server.
 */
export function long(signal?: AbortSignal) {
  return { signal, fetch: fetchInEvents };
}

/** The option for a call whose body is a file. Only XMLHttpRequest tells how much of one has gone. */
export function sending(file: Blob, onProgress: (bytes: number) => void, signal: AbortSignal) {
  const send = ({ method, url, headers }: Request) =>
    new Promise<Response>((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open(method, url);
      headers.forEach((value, name) => request.setRequestHeader(name, value));
      request.upload.onprogress = ({ loaded }) => onProgress(loaded);
      request.onload = () => resolve(new Response(request.responseText || null, { status: request.status }));
      request.onerror = request.onabort = () => reject(signal.reason);
      signal.addEventListener("abort", () => request.abort());
      request.send(file);
    });
  return { fetch: send };
}

async function fetchInEvents(request: Request): Promise<Response> {
  request.headers.set("Accept", "application/x-ndjson");
  const response = await fetch(request);
  if (!response.ok || !response.headers.get("Content-Type")?.includes("ndjson")) return response;
  const last = JSON.parse((await response.text()).trimEnd().split("\n").at(-1) ?? "{}");
  if (last.problem) return Response.json(last.problem, { status: 409 });
  return last.result == null ? Response.error() : Response.json(last.result);
}
