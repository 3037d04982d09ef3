// Bundles the page into the Python package, so that installing raadi needs no Node. --check only compares.

import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const licences = ["preact", "@preact/signals", "openapi-fetch"].map(
  (name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`,
);
const { outputFiles } = buildSync({
  entryPoints: ["src/main.tsx"],
  outdir: "../src/raadi/web/static",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  write: false,
  banner: { js: "// Built from the folder page by `make page`." },
  footer: { js: `/*\n${licences.join("\n")}*/` },
});
for (const { path, text } of outputFiles) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) throw new Error(`${path} is out of date: run make page`);
}
