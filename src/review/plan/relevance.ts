import type { Change, FileDiff } from "../../core/change.ts";
import type { Embedder, Failure } from "../../ports/model.ts";

const PATCH_SAMPLE_CHARACTERS = 2000;

/** Words of a description that match nearly every file. */
const STOP_WORDS = new Set(
  "the and for with that this from into when then than not are was were has have had but its now use add fix".split(
    " ",
  ),
);

/** What retrieval scores files against: the description, else the commit messages. */
export function retrievalQuery({ title, description, commitMessages }: Change): string {
  const described = description.trim() === "" ? [title, ...commitMessages] : [title, description];
  return described.join("\n").trim().slice(0, PATCH_SAMPLE_CHARACTERS);
}

function retrievalDocument(file: FileDiff): string {
  let patch = "";
  for (const hunk of file.hunks) {
    if (patch.length >= PATCH_SAMPLE_CHARACTERS) break;
    patch += hunk.body.slice(0, PATCH_SAMPLE_CHARACTERS);
  }
  return `${file.path}\n${patch.slice(0, PATCH_SAMPLE_CHARACTERS)}`;
}

export async function scoreByKeywords(query: string, files: FileDiff[]): Promise<number[]> {
  const { default: MiniSearch } = await import("minisearch");
  const index = new MiniSearch({ fields: ["text"], tokenize: splitIdentifiers });
  index.addAll(files.map((file, id) => ({ id, text: retrievalDocument(file) })));
  const scores = new Map(index.search(query).map((hit) => [Number(hit.id), hit.score]));
  return files.map((_, id) => scores.get(id) ?? 0);
}

export async function scoreByEmbeddings(
  query: string,
  files: FileDiff[],
  embedder: Embedder,
): Promise<number[] | Failure> {
  const reply = await embedder.embed([query, ...files.map(retrievalDocument)]);
  if (!reply.ok) return reply;
  const [queryVector = [], ...fileVectors] = reply.value;
  return fileVectors.map((vector) => cosine(queryVector, vector));
}

/** `parseHTTPHeaders` and `parse_http_header` both give parse, http, header. */
function splitIdentifiers(text: string): string[] {
  const words = text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}{1,2}|\d+/gu) ?? [];
  return words
    .map((word) => word.toLowerCase())
    .filter((word) => word.length > 1 && !STOP_WORDS.has(word))
    .map((word) => word.replace(/(?<=[a-z]{2}[a-rt-z])s$/, ""));
}

function cosine(a: number[], b: number[]): number {
  const dot = (x: number[], y: number[]): number => x.reduce((sum, value, index) => sum + value * (y[index] ?? 0), 0);
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0;
}
