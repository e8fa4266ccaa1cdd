import { posix } from "node:path";
import type { Node } from "../../../code/syntax/parse.ts";
import { foldersAround, hasAncestor, lineOf, type Exports, type Import, type ModuleSystem } from "./module-system.ts";

const CODE = /\.(?:[cm]?[jt]s|[jt]sx)$/;
const EXTENSIONS = [
  ".ts",
  ".tsx",
  ".js",
  ".jsx",
  ".mjs",
  ".cjs",
  ".mts",
  ".cts",
  ".d.ts",
  ".d.mts",
  ".d.cts",
  ".json",
  ".vue",
];
const WORD = /[\w$]+/g;
const DECLARATION =
  /^\s*export\s+(?:(default)\b|(?:(?:declare|async|abstract|const|let|var|function|class|type|interface|enum|namespace)[\s*]+)+([\w$]+))|\bexports\.([\w$]+)\s*=/;
const EXPORT_LIST = /\bexport\s+(?:type\s+|const\s+)?[{*]|module\.exports\s*=/;

export const javascript: ModuleSystem = {
  code: CODE,
  importable: /\.(?:[cm]?[jt]s|[jt]sx|json|s?css|vue|svelte|svg)$/,

  namesOn(line, { heading, body }) {
    const declared = DECLARATION.exec(line)?.slice(1).find(Boolean);
    if (declared) return [declared];
    if (EXPORT_LIST.test(line)) return line.match(WORD) ?? [];
    const inList = EXPORT_LIST.test(heading) || EXPORT_LIST.test(body);
    return inList ? (/^\s*(?:type |async )?(?:[\w$]+ as )?([\w$]+)/.exec(line)?.slice(1) ?? []) : [];
  },

  searchTexts(path) {
    const stem = posix.basename(path).replace(/(?:\.d)?\.\w+$/, "");
    const names = stem === "index" ? [stem, posix.basename(posix.dirname(path))] : [stem];
    const endings = names.flatMap((name) => [`/${name}"`, `/${name}'`, `/${name}.`]);
    return stem === "index"
      ? [...endings, ...[".", "./", "..", "../"].flatMap((dots) => [`"${dots}"`, `'${dots}'`])]
      : endings;
  },

  specifiersOn: (line) => [...line.matchAll(/["']([.@~][^"']{0,300})["']/g)].map(([, specifier = ""]) => specifier),

  importsOf(root) {
    const statements = root.namedChildren.filter(
      ({ type }) => type === "import_statement" || type === "export_statement",
    );
    return [...statements.flatMap(staticImports), ...root.descendantsOfType("call_expression").flatMap(calledImports)];
  },

  exportsOf(root) {
    const exports: Exports = { lines: new Map(), open: root.hasError };
    for (const statement of root.namedChildren) {
      if (statement.type === "export_statement") addExport(statement, exports);
    }
    addCommonJsExports(root, exports);
    return exports;
  },

  resolve(specifier, importer, paths) {
    const candidates = targetsOf(specifier.replace(/\?.*/, ""), importer, paths).flatMap((target) => [
      target,
      // TypeScript has its sources imported under the names that they compile to.
      ...EXTENSIONS.map((extension) => target.replace(/\.[cm]?jsx?$/, "") + extension),
      ...EXTENSIONS.map((extension) => posix.join(target, `index${extension}`)),
      posix.join(target, "package.json"),
    ]);
    return candidates.find((candidate) => paths.has(candidate));
  },

  submodule: () => undefined,
  mayExistElsewhere: () => Promise.resolve(false),
};

function targetsOf(specifier: string, importer: string, paths: Set<string>): string[] {
  if (/^\.\.?(?:\/|$)/.test(specifier)) return [posix.join(posix.dirname(importer), specifier)];
  if (!/^[@~]\//.test(specifier)) return [];
  // By convention these aliases stand for the package's sources. Other aliases are beyond us.
  const root = foldersAround(importer).find((folder) => paths.has(`${folder}package.json`)) ?? "";
  return [`${root}src/${specifier.slice(2)}`, root + specifier.slice(2)];
}

function staticImports(statement: Node): Import[] {
  const source = statement.childForFieldName("source");
  if (!source || /@ts-(?:expect-error|ignore)/.test(statement.previousSibling?.text ?? "")) return [];
  const specifier = source.text.slice(1, -1);
  const names = statement.descendantsOfType(["import_specifier", "export_specifier"]).map((node) => ({
    specifier,
    name: node.childForFieldName("name")?.text,
    line: lineOf(node),
  }));
  const clause = statement.namedChildren.find(({ type }) => type === "import_clause");
  if (clause?.firstNamedChild?.type === "identifier") names.push({ specifier, name: "default", line: lineOf(clause) });
  return [{ specifier, line: lineOf(source) }, ...names];
}

/** `require("…")` and `import("…")`. */
function calledImports(call: Node): Import[] {
  const callee = call.firstChild;
  if (callee?.type !== "import" && !(callee?.type === "identifier" && callee.text === "require")) return [];
  const source = call.childForFieldName("arguments")?.firstNamedChild;
  const isGuarded = (node: Node): boolean =>
    node.type === "try_statement" || (node.type === "call_expression" && /\.catch\(|[tT]hrow|rejects/.test(node.text));
  if (source?.type !== "string" || hasAncestor(call, isGuarded)) return [];

  const specifier = source.text.slice(1, -1);
  const pattern = call.parent?.type === "variable_declarator" ? call.parent.childForFieldName("name") : null;
  const names = (pattern?.type === "object_pattern" ? pattern.namedChildren : [])
    .map((property) => property.childForFieldName("key") ?? property)
    .filter(({ type }) => type.includes("property_identifier"))
    .map((key) => ({ specifier, name: key.text, line: lineOf(key) }));
  return [{ specifier, line: lineOf(source) }, ...names];
}

function addExport(statement: Node, exports: Exports): void {
  const add = (name: Node): void => void exports.lines.set(name.text, lineOf(name));
  const keyword = statement.children.find(({ type }) => type === "default");
  if (keyword) return add(keyword);

  const outer = statement.childForFieldName("declaration");
  const declaration = outer?.type === "ambient_declaration" ? outer.firstNamedChild : outer;
  const list = statement.namedChildren.find(({ type }) => type === "export_clause" || type === "namespace_export");
  const declarators = declaration?.namedChildren.filter(({ type }) => type === "variable_declarator") ?? [];
  const names = [declaration, ...declarators].flatMap((node) => node?.childForFieldName("name") ?? []);
  for (const name of names) {
    const bound = name.descendantsOfType(["identifier", "shorthand_property_identifier_pattern"]);
    (name.type.endsWith("_pattern") ? bound : [name]).forEach(add);
  }
  for (const item of list?.namedChildren ?? []) {
    add(item.childForFieldName("alias") ?? item.childForFieldName("name") ?? item);
  }
  // `export * from`, `export =` and whatever else names nothing.
  if (names.length === 0 && !list) exports.open = true;
}

function addCommonJsExports(root: Node, exports: Exports): void {
  const mentions = root.text.match(/\bexports\b/g)?.length ?? 0;
  if (mentions === 0) return;
  let understood = 0;
  for (const assignment of root.descendantsOfType("assignment_expression")) {
    const target = /^(?:module\.)?exports(?:\.([\w$]+))?$/.exec(assignment.firstChild?.text ?? "");
    const value = assignment.childForFieldName("right");
    if (!target || (!target[1] && value?.type !== "object")) continue;
    understood++;
    exports.lines.set("default", lineOf(assignment));
    if (target[1]) exports.lines.set(target[1], lineOf(assignment));
    for (const property of target[1] ? [] : (value?.namedChildren ?? [])) {
      const key = property.childForFieldName("key") ?? property.childForFieldName("name") ?? property;
      if (key.type.includes("property_identifier")) exports.lines.set(key.text, lineOf(key));
      else if (key.type !== "comment") exports.open = true;
    }
  }
  // Any other use of the object may add to it. In a module with `export` statements it is only a word.
  if (understood < mentions && !root.namedChildren.some(({ type }) => type === "export_statement")) exports.open = true;
}
