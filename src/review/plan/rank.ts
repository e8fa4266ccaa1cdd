import type { FileDiff } from "../../core/change.ts";

/** In the order in which they are read. */
const KINDS = ["source", "test", "configuration", "docs"] as const;
type Kind = (typeof KINDS)[number];

const TEST_PATH =
  /(^|\/)(tests?|specs?|__tests__|testdata|fixtures|e2e)\/|(^|\/)(test_[^/]*|conftest\.py)$|[._-](test|spec)s?\.[^/]+$|[a-z\d](Tests?|IT|Spec)\.\w+$/;
const DOCS_PATH = /\.(mdx?|markdown|rst|adoc|txt)$|(^|\/)(LICEN[CS]E|NOTICE|AUTHORS|CHANGE(LOG|S)|README)$/i;
const CONFIGURATION_PATH =
  /\.(json[c5]?|ya?ml|toml|ini|cfg|conf|xml|properties|csv|mod)$|(^|\/)(\.[^/]+|Dockerfile|Makefile|CMakeLists\.txt|requirements[^/]*\.txt)$/;
const RISKY_PATH =
  /auth(?!or(?!i[sz]))|login|session|token|passw|secret|crypt|secur|permission|payment|billing|migrat|sql|transaction|mutex|concurren|sandbox|workflows\//i;

/** A file in a risky area ranks like an ordinary one with this many times as many changed lines. */
const RISKY_AREA_WEIGHT = 8;
/** Code that is gone can still break its users, but most of its lines need no reading. */
const DELETED_FILE_WEIGHT = 0.25;

export function kindOf(path: string): Kind {
  if (TEST_PATH.test(path)) return "test";
  if (CONFIGURATION_PATH.test(path)) return "configuration";
  return DOCS_PATH.test(path) ? "docs" : "source";
}

/** Most relevant first: by kind, then by the size of the change and the risk of its area. */
export function rankFiles(files: FileDiff[]): FileDiff[] {
  return files
    .map((file) => ({ file, kind: KINDS.indexOf(kindOf(file.path)), weight: weightOf(file) }))
    .sort((a, b) => a.kind - b.kind || b.weight - a.weight || (a.file.path < b.file.path ? -1 : 1))
    .map(({ file }) => file);
}

function weightOf({ path, status, additions, deletions }: FileDiff): number {
  const risk = RISKY_PATH.test(path) ? RISKY_AREA_WEIGHT : 1;
  return (additions + deletions + 1) * risk * (status === "deleted" ? DELETED_FILE_WEIGHT : 1);
}
