/** The tenant's uploaded files: listing, sending, downloading and removing them. */
import { useQuery } from "@tanstack/react-query";

import { address, api, type Api, call, type sending } from "../api/client";
import { queries } from "../api/queries";

export type UploadedFile = Api["UploadedFile"];

const FILES = { queryKey: ["files"], queryFn: () => call(api.GET("/files")), staleTime: 0 };

export function useFiles() {
  return useQuery(FILES);
}

/** As the server has them now. */
export function latestFiles() {
  return queries.fetchQuery(FILES);
}

/** What was previewed may have come from the file that changed. */
async function refresh() {
  for (const key of ["preview", "node-columns"]) void queries.resetQueries({ queryKey: [key] });
  await queries.invalidateQueries({ queryKey: FILES.queryKey });
}

export function putFile(name: string, replace: boolean, how: ReturnType<typeof sending>) {
  const params = { path: { name }, query: { replace } };
  const headers = { "Content-Type": "application/octet-stream" };
  return call(api.PUT("/files/{name}", { params, headers, body: "", ...how })).finally(refresh);
}

export function removeFile(name: string, force: boolean) {
  return call(api.DELETE("/files/{name}", { params: { path: { name }, query: { force } } })).finally(refresh);
}

/** The browser writes it to the disk as it comes, since it may be large. */
export function download(name: string) {
  const href = address(`/files/${encodeURIComponent(name)}`);
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
