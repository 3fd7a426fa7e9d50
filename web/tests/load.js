/** Imports the app's TypeScript through Vite, with as much of a browser as its modules read at import. */
import { fileURLToPath, URL } from "node:url";

import { runnerImport } from "vite";

export async function load(path) {
  Object.defineProperty(globalThis, "localStorage", { value: { getItem: () => "en" }, configurable: true });
  globalThis.document = { documentElement: {} };
  globalThis.location = new URL("http://127.0.0.1/t/7");
  const { module } = await runnerImport(fileURLToPath(new URL(`../src/${path}`, import.meta.url)));
  return module;
}
