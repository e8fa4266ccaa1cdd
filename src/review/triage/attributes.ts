import { compileGlob } from "../../core/glob.ts";
import type { Source } from "../../ports/source.ts";
import { splitLines } from "../../core/text.ts";

/** Undefined where no rule says either way. */
export type Attributes = Partial<Record<"generated" | "vendored" | "binary", boolean>>;

interface Rule {
  applies: (path: string, name: string) => boolean;
  attributes: Attributes;
}

const FILE_NAME = ".gitattributes";
const RULE = /^\s*(?:"([^"]+)"|([^\s#!]\S*))\s+(.+)$/;
const LINGUIST = /^([-!]?)linguist-(generated|vendored)(?:=(\w+))?$/;

/** Reads the `.gitattributes` files above these paths at the trusted revision, so that a change cannot hide itself. */
export async function loadAttributes(source: Source, paths: string[]): Promise<(path: string) => Attributes> {
  const nested = (await source.list("trusted"))
    .filter((path) => path.endsWith(`/${FILE_NAME}`))
    .map((path) => path.slice(0, -FILE_NAME.length))
    .filter((folder) => paths.some((path) => path.startsWith(folder)));
  // A later rule beats an earlier one, and a deeper file one above it.
  const folders = ["", ...nested.sort((a, b) => a.length - b.length)];
  const texts = await Promise.all(folders.map((folder) => source.read(folder + FILE_NAME, "trusted")));
  const rules = folders.flatMap((folder, index) => parseRules(texts[index] ?? "", folder));

  return (path) => {
    const attributes: Attributes = {};
    const name = path.slice(path.lastIndexOf("/") + 1);
    for (const rule of rules) if (rule.applies(path, name)) Object.assign(attributes, rule.attributes);
    return attributes;
  };
}

function parseRules(text: string, folder: string): Rule[] {
  return splitLines(text).flatMap((line) => {
    const [, quoted, bare, words = ""] = RULE.exec(line) ?? [];
    const pattern = quoted ?? bare;
    const attributes = parseAttributes(words);
    if (!pattern || pattern.endsWith("/") || Object.keys(attributes).length === 0) return [];
    // Git knows neither braces nor groups.
    return [{ applies: compilePattern(folder, pattern.replace(/(?<!\\)[{}()|]/g, "\\$&")), attributes }];
  });
}

function parseAttributes(words: string): Attributes {
  const attributes: Attributes = {};
  for (const word of words.split(/\s+/)) {
    const [, sign, name, value] = LINGUIST.exec(word) ?? [];
    if (name === "generated" || name === "vendored") {
      attributes[name] = sign === "!" ? undefined : sign === "" && value !== "false";
    } else if (word === "binary" || word === "-diff") {
      attributes.binary = true;
    } else if (/^!?diff(?:=|$)/.test(word)) {
      attributes.binary = false;
    }
  }
  return attributes;
}

/** Unlike a glob in the settings, a pattern that matches a folder says nothing of the files in it. */
function compilePattern(folder: string, glob: string): Rule["applies"] {
  const nameGlob = glob.slice(glob.lastIndexOf("/") + 1);
  const matchesName = compileGlob(nameGlob);
  const matchesPath = nameGlob === glob ? () => true : compileGlob(glob);
  return (path, name) => path.startsWith(folder) && matchesPath(path.slice(folder.length)) && matchesName(name);
}
