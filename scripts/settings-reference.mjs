// Writes what follows from the table of settings and the commands: reticle.schema.json, the inputs of action.yml, and
// the generated regions of docs/. A test fails when they are stale.
//   node scripts/settings-reference.mjs
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { format, resolveConfig } from "prettier";
import { ROOT } from "./bundle.mjs";

/** Commands load their engines only to run, and here none runs. */
const withoutEngines = {
  name: "without-engines",
  setup: (bundle) =>
    bundle.onResolve({ filter: /./ }, ({ kind }) => (kind === "dynamic-import" ? { external: true } : null)),
};

const { outputFiles } = await build({
  absWorkingDir: ROOT,
  entryPoints: ["scripts/settings-reference-text.ts"],
  bundle: true,
  format: "esm",
  platform: "node",
  write: false,
  plugins: [withoutEngines],
  banner: { js: `const require = process.getBuiltinModule;` },
});
const { referenceFiles } = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString("base64")}`
);

for (const [path, text] of Object.entries(referenceFiles((name) => readFileSync(join(ROOT, name), "utf8")))) {
  const filepath = join(ROOT, path);
  writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
}
