import { defineConfig } from "vite";

export default defineConfig({
  // The page may be served below a path.
  base: "./",
  build: {
    target: ["chrome123", "firefox127", "safari17.5"],
    license: { fileName: "licenses.md" },
    modulePreload: false,
    // The files are committed, so they keep their names.
    rolldownOptions: { output: { entryFileNames: "page.js", assetFileNames: "page[extname]" } },
  },
});
