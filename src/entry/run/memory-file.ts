import * as z from "zod";
import type { Repository } from "../../adapters/git/run.ts";
import { openStateFile, type StateFile } from "../../adapters/state-file.ts";
import type { Finding } from "../../core/finding.ts";
import type { Warning } from "../../core/warning.ts";
import { hasStatus, type Memory } from "../../findings/memory.ts";
import { closure, finding, fromStored, id, toStored } from "../../findings/stored.ts";

const MAX_FIXED = 50;
const MAX_RETIRED_IDS = 1000;

/** A branch's memory. Every review reads its change whole, so it has no `lastReview`. */
export interface LocalMemory extends Memory {
  /** Where the last review's change started. */
  base: string | null;
  /** The last review's, each under a hash of the claim, the code and the settings. */
  verdicts: Record<string, StoredVerdict>;
}

const NO_LOCAL_MEMORY: Readonly<LocalMemory> = {
  findings: [],
  retiredIds: [],
  lastReview: undefined,
  base: null,
  verdicts: {},
};

const hash = z.string().regex(/^[0-9a-f]{7,64}$/);

const verdict = z.union([
  z.object({ finding, sameAs: z.string().nullish(), differentFrom: z.array(z.string()).optional() }),
  z.object({ reason: z.enum(["ungrounded", "learned"]), detail: z.string() }),
]);
export type StoredVerdict = z.infer<typeof verdict>;

const STORED = z.object({
  base: hash.nullable(),
  findings: z.array(
    z.object({
      finding,
      head: hash,
      provenAt: hash,
      needsRecheck: z.boolean(),
      rankedWith: z.array(id).optional(),
      filesHash: hash.optional(),
      linesAbove: z.string().optional(),
      foundIn: z.object({ base: hash.nullable(), baseHash: hash, staged: z.boolean() }).optional(),
      closure: closure.optional().catch(undefined),
    }),
  ),
  retiredIds: z.array(id),
  verdicts: z.record(z.string(), verdict).catch({}),
});
type Stored = z.infer<typeof STORED>;

/** A branch's memory or a pull request's. Only a branch's can be updated. */
export interface Store {
  label: string;
  base: string | null;
  memory: Memory;
  isHidden(finding: Finding): boolean;
  update?: (change: (latest: Memory) => Memory) => Promise<Memory>;
}

export interface MemoryFile {
  read(): Promise<LocalMemory>;
  /** `change` may be called again, with newer memory, so it must have no other effect. */
  update(change: (memory: LocalMemory) => LocalMemory): Promise<LocalMemory>;
}

/** The memory of the branch that is checked out. */
export async function openMemoryFile(repository: Repository, warn: (warning: Warning) => void): Promise<MemoryFile> {
  const format = { name: "memory", version: 1, parse: (stored: unknown) => STORED.parse(stored) };
  const file: StateFile<Stored> = await openStateFile(repository, format, warn);
  return {
    read: async () => load(await file.read()),
    async update(change) {
      let changed: LocalMemory = NO_LOCAL_MEMORY;
      await file.update((stored) => store((changed = change(load(stored)))));
      return changed;
    },
  };
}

function load(stored: Stored | undefined): LocalMemory {
  const findings = stored?.findings.map((each) => ({ ...each, finding: fromStored(each.finding) })) ?? [];
  return { ...NO_LOCAL_MEMORY, ...stored, findings };
}

/** Only a fixed finding can be forgotten without loss. */
function store({ base, findings, retiredIds, verdicts }: LocalMemory): Stored {
  const retired = new Set(findings.filter((each) => hasStatus(each, "fixed")).slice(0, -MAX_FIXED));
  return STORED.parse({
    base,
    findings: findings
      .filter((each) => !retired.has(each))
      .map((each) => ({ ...each, finding: toStored(each.finding) })),
    retiredIds: [...retiredIds, ...[...retired].map((each) => each.finding.id)].slice(-MAX_RETIRED_IDS),
    verdicts,
  });
}
