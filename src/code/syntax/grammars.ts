import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { Language, Parser } from "web-tree-sitter";
import GRAMMAR_FILES from "./grammar-files.json" with { type: "json" };
import type { LanguageId } from "./languages.ts";

// WebAssembly cannot be unloaded, so what is loaded is kept for the life of the process.
const grammars = new Map<string, Promise<Language>>();
let runtime: Promise<typeof import("web-tree-sitter")> | undefined;

/** The caller deletes the parser. */
export async function createParser(language: LanguageId): Promise<Parser> {
  const treeSitter = await (runtime ??= loadRuntime());
  const file = GRAMMAR_FILES[language];
  let grammar = grammars.get(file);
  if (!grammar) {
    // Grammars are linked into one shared memory and symbol table, so each waits for those before it.
    grammar = Promise.allSettled(grammars.values()).then(() =>
      treeSitter.Language.load(assetPath("@vscode/tree-sitter-wasm/wasm", file)),
    );
    grammars.set(file, grammar);
  }
  const loaded = await grammar;
  return new treeSitter.Parser().setLanguage(loaded);
}

async function loadRuntime(): Promise<typeof import("web-tree-sitter")> {
  const treeSitter = await import("web-tree-sitter");
  await treeSitter.Parser.init({
    locateFile: (file: string) => assetPath("web-tree-sitter", file),
    printErr: () => {},
  });
  return treeSitter;
}

/** The bundle has its `.wasm` files beside it; the source has them in their packages. */
function assetPath(packageFolder: string, file: string): string {
  return import.meta.url.endsWith(".ts")
    ? createRequire(import.meta.url).resolve(`${packageFolder}/${file}`)
    : fileURLToPath(new URL(file, import.meta.url));
}
