import * as z from "zod";
import { messageOf, ReticleError } from "../../../core/error.ts";
import type { Bug } from "../case.ts";

const commitId = z.string().regex(/^(?:[\da-f]{40}|[\da-f]{64})$/, "expected a full commit id");
const line = z.int().positive();
const text = z.string().min(1);

const LabelledBug = z
  .object({
    path: text,
    startLine: line,
    endLine: line,
    summary: text,
    fix: text.optional(),
    alsoAt: z.array(z.object({ path: text, line })).default([]),
  })
  .refine(({ startLine, endLine }) => startLine <= endLine, "endLine is before startLine")
  .transform(({ alsoAt, ...bug }): Bug => ({
    ...bug,
    alsoAt: alsoAt.map((spot) => ({ path: spot.path, startLine: spot.line, endLine: spot.line })),
  }));

const Entry = z.object({
  id: z.string().regex(/^\w[\w.-]*$/, "expected letters, digits, dots and dashes"),
  repo: z.string().regex(/^(?!\.+\/)[\w.-]+\/(?!\.+$)[\w.-]+$/, "expected owner/name"),
  // Anything else could be an option of git's, or a transport that runs a program.
  url: z
    .string()
    .regex(/^(?:https?|ssh|file):\/\/[^-]/, "expected an https, http, ssh or file URL")
    .optional(),
  base: commitId,
  head: commitId,
  files: z.int().optional(),
  changedLines: z.int().optional(),
  bugs: z.array(LabelledBug),
});
export type Entry = z.output<typeof Entry>;

const Manifest = z.object({ credit: z.string().default(""), cases: z.array(Entry) });
export type Manifest = z.output<typeof Manifest>;

export function parseManifest(json: string, name: string): Manifest {
  try {
    return checkManifest(JSON.parse(json), name);
  } catch (cause) {
    if (cause instanceof ReticleError) throw cause;
    throw new ReticleError("usage", `${name} is not JSON (${messageOf(cause)}). Mend it, or name another.`, { cause });
  }
}

/** A list of cases, or an object that holds one beside a `credit`. */
export function checkManifest(value: unknown, name: string): Manifest {
  const refuse = (problem: string): ReticleError =>
    new ReticleError("usage", `${name} is not a valid manifest: ${problem}. See docs/bench.md for the format.`);

  const { data, error } = Manifest.safeParse(Array.isArray(value) ? { cases: value } : value);
  if (!data) {
    const [issue] = error.issues;
    throw refuse(`${z.core.toDotPath(issue?.path ?? []) || "the file"}: ${issue?.message}`);
  }
  const repeated = data.cases.find(({ id }, index) => data.cases.findIndex((other) => other.id === id) < index);
  if (repeated) throw refuse(`two cases are named ${repeated.id}`);
  return data;
}
