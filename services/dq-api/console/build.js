// Writes built/, which the Rust binary holds.

import { build } from "esbuild";

await build({
  entryPoints: { console: "src/main.tsx" },
  outdir: process.argv[2] ?? "built",
  bundle: true,
  minify: true,
  format: "esm",
  charset: "utf8",
  target: ["chrome123", "firefox128", "safari17.5"],
  loader: { ".jsonl": "text" },
  banner: { js: "// Built from ../src by `make console`. It holds Preact, TanStack Query and uPlot: see NOTICE." },
});
