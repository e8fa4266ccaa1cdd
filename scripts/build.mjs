// Bundles the command and the library, with the grammars beside them, so that the package needs no dependencies.
//   node scripts/build.mjs [FOLDER]     FOLDER is dist unless given; only dist gets type declarations
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { bundle, PACKAGE_ENTRIES, ROOT } from "./bundle.mjs";

const folder = process.argv[2];
await bundle({
  entryPoints: PACKAGE_ENTRIES,
  outdir: resolve(ROOT, folder ?? "dist"),
});
if (folder === undefined) {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "-p", "tsconfig.types.json"], { cwd: ROOT, stdio: "inherit" });
}
