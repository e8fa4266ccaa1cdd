import type { Comment, Forge, Thread } from "../ports/forge.ts";
import { parseCommands } from "./command.ts";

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

export async function anyCanWrite(logins: string[], canWrite: CanWrite): Promise<boolean> {
  for (const login of logins) if (await canWrite(login)) return true;
  return false;
}

/** Who said, on the thread itself, that its finding is wrong. `isOtherId` spots a reply that is about another. */
export function objectorsOn(thread: Thread, isOtherId: (word: string) => boolean): string[] {
  const replies = thread.replies.filter((reply) => targetsOf(reply).some((word) => !word || !isOtherId(word)));
  return [...thread.thumbsDown, ...replies.map(({ author }) => author)];
}

/** Who wrote `/reticle dismiss WORD`, by that word. */
export function objectorsByTarget(comments: Comment[]): Map<string, string[]> {
  const logins = new Map<string, string[]>();
  for (const comment of comments) {
    for (const word of targetsOf(comment)) if (word) logins.set(word, [...(logins.get(word) ?? []), comment.author]);
  }
  return logins;
}

/** Whether someone's latest `/reticle dismiss` among these comments names none of the findings. */
export function missedItsMark(comments: Comment[], login: string, ids: Set<string>): boolean {
  const targets = comments.filter(({ author }) => author === login).flatMap(targetsOf);
  return targets.length > 0 && !ids.has(targets.at(-1) ?? "");
}

function targetsOf({ body, tampered }: Comment): (string | undefined)[] {
  if (tampered) return [];
  return parseCommands(body).flatMap((command) => (command.name === "dismiss" ? [command.target] : []));
}
