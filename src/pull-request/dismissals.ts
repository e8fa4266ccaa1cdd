import { asReason, isOpen, matchingIds, type Closure, type Tracked } from "../findings/memory.ts";
import { failsGate } from "../findings/policy.ts";
import type { Comment, Forge, History, Thread } from "../ports/forge.ts";
import type { Settings } from "../settings/settings.ts";
import { parseCommands } from "./command.ts";
import { hasLastingMark, readMark } from "./marker.ts";
import type { Checkpoint } from "./stored-format.ts";

/** As reports shorten one, or longer. Seven digits are more likely a commit. */
const LOOKS_LIKE_AN_ID = /^[0-9a-f]{8,12}$/i;

export type CanWrite = (login: string) => Promise<boolean>;

/** Asks the forge once a login. */
export function rememberPermissions(forge: Pick<Forge, "canWrite">): CanWrite {
  const answers = new Map<string, Promise<boolean>>();
  return (login) => {
    const answer = answers.get(login) ?? forge.canWrite(login);
    answers.set(login, answer);
    return answer;
  };
}

/** Someone's wish to be rid of a finding. */
export interface DismissalAttempt {
  by: string;
  way: "command" | "reaction" | "resolution";
  /** Empty if none was given. */
  reason: string;
  /** Made outside the finding's thread, where those who learn from threads would not see it. */
  elsewhere?: true;
}

export interface Dismissals {
  findings: Tracked[];
  /** By a finding's id, the writer's attempt that dismissed it or, if it is still open, was too little to. */
  dismissalAttempts: Map<string, DismissalAttempt>;
  /** The ids of findings that were dismissed before the gate asked for reasons, and so stay dismissed. */
  excused: Set<string>;
}

interface Records {
  history: History;
  threads: Map<string, { thread: Thread }>;
  checkpoint: Checkpoint | undefined;
}

/** Read afresh by every run, so that taking back a thumbs-down or reopening a thread brings the finding back. */
export async function applyDismissals(
  tracked: Tracked[],
  { history, threads, checkpoint }: Records,
  { canWrite, settings }: { canWrite: CanWrite; settings: Settings },
): Promise<Dismissals> {
  const ids = tracked.map(({ finding }) => finding.id);
  const byId = dismissalsById(history, ids);
  const result: Dismissals = { findings: [], dismissalAttempts: new Map(), excused: new Set() };

  for (const each of tracked) {
    const { id } = each.finding;
    const thread = threads.get(id)?.thread;
    const stored = checkpoint?.findings.find(({ finding, status }) => finding.id === id && status === "dismissed");
    const all = isOpen(each) ? [...(thread ? attemptsOn(thread, id, ids) : []), ...byId(id)] : [];
    const attempt = await strongestByAWriter(all, canWrite);
    if (attempt) result.dismissalAttempts.set(id, attempt);

    const isMarked =
      isOpen(each) && thread && readMark(thread.opening) === "dismissed" && hasLastingMark(thread.opening);
    const isExcused = stored !== undefined && stored.closure === undefined;
    if (isExcused && !attempt?.reason) result.excused.add(id);
    const counts = attempt && (attempt.reason !== "" || isExcused || !failsGate(each.finding, settings));
    const closure = attempt ? counts && closureOf(attempt) : isMarked && (stored?.closure ?? BY_A_WRITER);
    result.findings.push(closure ? { ...each, closure } : each);
  }
  return result;
}

const BY_A_WRITER: Closure = { status: "dismissed", by: "a writer", reason: "" };

function closureOf({ by, reason, way }: DismissalAttempt): Closure {
  return { status: "dismissed", by, reason, ...(way === "resolution" && { mayBeFixed: true }) };
}

/** The first with a reason that comes from a writer, or else the first from a writer. */
export async function strongestByAWriter(
  attempts: DismissalAttempt[],
  canWrite: CanWrite,
): Promise<DismissalAttempt | undefined> {
  const weight = ({ reason, way }: DismissalAttempt): number => (reason === "" ? Number(way !== "resolution") : 2);
  for (const attempt of attempts.toSorted((a, b) => weight(b) - weight(a))) {
    if (await canWrite(attempt.by)) return attempt;
  }
  return undefined;
}

/** Those made on a finding's own thread. `ids` tell a reply that is about another finding. */
export function attemptsOn(thread: Thread, id: string, ids: string[]): DismissalAttempt[] {
  const commands = thread.replies.flatMap((reply) => dismissalsIn(reply, ids));
  const resolver = thread.resolved ? thread.resolvedBy?.login : undefined;
  return [
    ...commands.filter((command) => (command.id ?? (command.namesAnId ? undefined : id)) === id),
    ...thread.thumbsDown.map((by): DismissalAttempt => ({ by, way: "reaction", reason: "" })),
    ...(resolver === undefined ? [] : [{ by: resolver, way: "resolution" as const, reason: "" }]),
  ];
}

/** Those made anywhere on the pull request that name a finding's id. */
export function dismissalsById({ comments, threads }: History, ids: string[]): (id: string) => DismissalAttempt[] {
  const written = [...comments, ...threads.flatMap(({ opening, replies }) => [opening, ...replies])];
  const all = written.flatMap((comment) => dismissalsIn(comment, ids));
  return (id) => all.filter((each) => each.id === id).map((each) => ({ ...each, elsewhere: true }));
}

/** Each `/reticle dismiss` in a comment, with the finding that its first word names. */
export function dismissalsIn(
  { body, author: by, tampered }: Comment,
  ids: string[],
): (DismissalAttempt & { id: string | undefined; namesAnId: boolean; word: string })[] {
  return (tampered ? [] : parseCommands(body)).flatMap((command) => {
    if (command.name !== "dismiss") return [];
    const [first = "", typed = ""] = /^\W*(\w*)\S*/.exec(command.text) ?? [];
    const word = typed.toLowerCase();
    const [id, ...others] = matchingIds(word, ids);
    const namesAnId = id !== undefined || LOOKS_LIKE_AN_ID.test(word);
    const reason = asReason(command.text.slice(namesAnId ? first.length : 0).replace(/^[\s:,–—-]+/, ""));
    return { by, way: "command", reason, id: others.length === 0 ? id : undefined, namesAnId, word };
  });
}
