import { posix } from "node:path";
import type { Node } from "../../../code/syntax/parse.ts";
import { foldersAround, hasAncestor, lineOf, type Exports, type Import, type ModuleSystem } from "./module-system.ts";

const MODULE_ENDINGS = ["/__init__.py", ".py", ".pyi", ".pyx"];
const MANIFEST = /(?:^|\/)(?:requirements[^/]*\.(?:txt|in)|pyproject\.toml|setup\.(?:py|cfg)|Pipfile)$/;

/** Ways for a module to offer a name that its text does not bind. */
const DYNAMIC = /^\s*from \S+ import \*|^(?:def )?__getattr__|\b(?:globals|locals|vars)\(\)|sys\.modules|\bexec\(/m;

/** A copy of one of these is often deleted in favour of the standard library's. */
const BACKPORTED =
  /^(?:argparse|asyncio|configparser|contextlib|dataclasses|enum|functools|ipaddress|json|logging|pathlib|queue|secrets|selectors|statistics|tomllib|types|typing|uuid|zoneinfo)$/;

export const python: ModuleSystem = {
  code: /\.py$/,
  importable: /\.py$/,

  namesOn(line, { heading, body }) {
    const declared = /^(?:(?:async +)?def +|class +|type +)?(\w+) *[(:=[]/.exec(line)?.[1];
    if (declared) return [declared];
    const isImport = /^(?:from|import) /.test(line);
    const inImportList = /^\s+[\w ,]+$/.test(line) && (heading.includes("import (") || body.includes("import ("));
    return isImport || inImportList ? [...line.matchAll(/(\w+) *(?:[,)#]|$)/g)].map(([, name = ""]) => name) : [];
  },

  searchTexts(path) {
    const [stem = "", parent = ""] = path
      .replace(/(?:\/__init__)?\.py$/, "")
      .split("/")
      .reverse();
    return [`${stem} import`, `import ${stem}`, `${parent}.${stem}`, `${parent || "."} import`, ". import"];
  },

  specifiersOn(line) {
    const [, module, list] = /^\s*(?:from (\S+) )?import (.*)/.exec(line) ?? [];
    const names = list?.match(/[\w.]+/g) ?? [];
    return module === undefined ? names : [module, ...names.map((name) => submodule(module, name))];
  },

  importsOf: (root) =>
    root
      .descendantsOfType(["import_statement", "import_from_statement"])
      .filter((statement) => !hasAncestor(statement, isGuard))
      .flatMap(importsIn),

  exportsOf(root) {
    const exports: Exports = { lines: new Map(), open: root.hasError || DYNAMIC.test(root.text) };
    const declaredGlobal = root.descendantsOfType("global_statement").flatMap(({ namedChildren }) => namedChildren);
    for (const name of [...declaredGlobal, ...boundNames(root)]) exports.lines.set(name.text, lineOf(name));
    return exports;
  },

  resolve(specifier, importer, paths) {
    const dots = specifier.search(/[^.]|$/);
    const name = specifier.slice(dots).replaceAll(".", "/");
    const folders = foldersAround(importer);
    // An absolute import starts from a folder that is no package itself.
    const roots =
      dots > 0
        ? folders.slice(dots - 1, dots)
        : folders
            .filter((folder) => !paths.has(`${folder}__init__.py`))
            .flatMap((root) => [root, `${root}src/`, `${root}lib/`]);
    const candidates = roots.flatMap((root) =>
      name === "" ? [`${root}__init__.py`] : MODULE_ENDINGS.map((ending) => root + name + ending),
    );
    return candidates.find((candidate) => paths.has(candidate));
  },

  submodule,

  async mayExistElsewhere(specifier, paths, source) {
    const name = specifier.replace(/^\.+/, "").replaceAll(".", "/");
    const isRelative = specifier.startsWith(".");
    for (const path of paths) {
      // A folder without `__init__.py` is still a package, and a module may be compiled or generated from a namesake.
      const isNamesake = `/${path}`.includes(`/${name}.`) && !(isRelative && path.endsWith(".py"));
      if (`/${path}`.includes(`/${name}/`) || isNamesake) return true;
    }
    if (isRelative) return false;
    const top = name.split("/", 1)[0] ?? "";
    if ([...paths].some((path) => posix.dirname(path).split("/").includes(top))) return false;
    // The whole package is gone, perhaps for an installed one of the same name.
    const manifests = await Promise.all(
      [...paths].filter((path) => MANIFEST.test(path)).map((path) => source.read(path, "head")),
    );
    return (
      BACKPORTED.test(top) ||
      manifests.some((text) => text?.toLowerCase().replaceAll("-", "_").split(/\W+/).includes(top.toLowerCase()))
    );
  },
};

function submodule(specifier: string, name: string): string {
  return specifier.endsWith(".") ? specifier + name : `${specifier}.${name}`;
}

/** Under these an import may fail, or never run. */
function isGuard({ type }: Node): boolean {
  return type === "try_statement" || type === "with_statement" || type === "if_statement";
}

function importsIn(statement: Node): Import[] {
  const names = statement.childrenForFieldName("name").map((node) => node.childForFieldName("name") ?? node);
  const module = statement.childForFieldName("module_name");
  if (!module) return names.map((name) => ({ specifier: name.text, line: lineOf(name) }));
  const specifier = module.text;
  return [
    { specifier, line: lineOf(module) },
    ...names.map((name) => ({ specifier, name: name.text, line: lineOf(name) })),
  ];
}

/** What a module binds at its top level, under conditions too. */
function boundNames(node: Node): Node[] {
  const field = (name: string): Node[] => node.childrenForFieldName(name);
  const identifiers = (target: Node): Node[] => target.descendantsOfType("identifier");
  switch (node.type) {
    case "function_definition":
    case "class_definition":
      return field("name");
    case "import_statement":
    case "import_from_statement":
      return field("name").flatMap((name) => name.childForFieldName("alias") ?? identifiers(name).slice(0, 1));
    case "as_pattern_target":
      return identifiers(node);
    case "named_expression":
      return field("name");
    case "assignment":
    case "type_alias_statement":
      return [
        ...field("left").flatMap(identifiers),
        ...field("right")
          .filter(({ type }) => type === "assignment")
          .flatMap(boundNames),
      ];
    case "for_statement":
      return [...field("left").flatMap(identifiers), ...field("body").flatMap(boundNames)];
    default:
      return node.namedChildren.flatMap(boundNames);
  }
}
