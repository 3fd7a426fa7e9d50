import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../src/comporta/server/bundle",
    emptyOutDir: true,
    license: { fileName: "assets/licenses.txt" },
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    // A library's "use no memo" means nothing in a bundle.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { "/api": "http://127.0.0.1:8470" } },
});
