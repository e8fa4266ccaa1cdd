import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { thirdPartyNotices } from "./notices.mjs";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

export const PACKAGE_ENTRIES = { cli: "src/entry/cli/main.ts", index: "src/index.ts" };

// Bundled CommonJS packages still call `require` for Node's own modules.
const REQUIRE_BANNER = `import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);`;

/** Zod re-exports its messages in some fifty languages, which would be half of its weight at every start. */
const ENGLISH_ONLY = {
  name: "zod-in-english",
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

/** Every output file lands directly in `outdir`, so that any chunk finds an asset beside itself. */
export async function bundle({ entryPoints, outdir }) {
  rmSync(outdir, { recursive: true, force: true });
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints,
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    minifySyntax: true,
    banner: { js: REQUIRE_BANNER },
    plugins: [ENGLISH_ONLY],
    metafile: true,
    logLevel: "warning",
  });
  writeFileSync(join(outdir, "package.json"), `{ "type": "module" }\n`);
  const assets = copyGrammars(outdir).map((asset) => `node_modules/${asset}`);
  writeFileSync(
    join(outdir, "THIRD-PARTY-NOTICES.txt"),
    thirdPartyNotices(ROOT, [...Object.keys(metafile.inputs), ...assets]),
  );
  return metafile;
}

/** The tree-sitter runtime and the grammars in use, where `src/code/syntax/grammars.ts` looks for them. */
function copyGrammars(outdir) {
  const grammars = Object.values(JSON.parse(readFileSync(join(ROOT, "src/code/syntax/grammar-files.json"), "utf8")));
  const assets = new Set([
    "web-tree-sitter/web-tree-sitter.wasm",
    ...grammars.map((file) => `@vscode/tree-sitter-wasm/wasm/${file}`),
  ]);
  const require = createRequire(import.meta.url);
  for (const asset of assets) copyFileSync(require.resolve(asset), join(outdir, basename(asset)));
  return [...assets];
}
