// Writes reticle.schema.json, docs/settings.md and the inputs of action.yml from the table of settings.
// A test fails when they are stale.
//   node scripts/settings-reference.mjs
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { format, resolveConfig } from "prettier";
import { ROOT } from "./bundle.mjs";

const { outputFiles } = await build({
  absWorkingDir: ROOT,
  entryPoints: ["scripts/settings-reference-text.ts"],
  bundle: true,
  format: "esm",
  platform: "node",
  write: false,
});
const { referenceFiles } = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString("base64")}`
);

for (const [path, text] of Object.entries(referenceFiles(readFileSync(join(ROOT, "action.yml"), "utf8")))) {
  const filepath = join(ROOT, path);
  writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
}
