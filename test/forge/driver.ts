/** What the contract needs of a forge. Each action may be asynchronous, because on a real server it is. */
interface Project {
  env: object;
  repository: object;
  commitToBase(files): unknown;
  openPullRequest(fields: { files; message? }): Promise<Pull>;
}

interface Pull {
  url: string;
  target: object;
  head: string;
  push(files): unknown;
  mergeFromBase(): unknown;
  rebase(): unknown;
  merge(): unknown;
  /** "maintainer" may write, "stranger" may not. */
  comment(login, body): unknown;
  reply(thread, login, body): unknown;
  react(thread, login): unknown;
  resolve(thread, login): unknown;
  readComments(): Promise<{ body: string }[]>;
  readThreads(): Promise<{ path: string; line: number; body: string }[]>;
  readStatuses(): Promise<{ state: string }[]>;
}

export type StartProject = (files) => Promise<Project>;

export function driveFake(start): StartProject {
  return async (files) => {
    const fake = await start({ files });
    const openPullRequest = async (fields) => {
      const pull = fake.openPullRequest(fields);
      return Object.assign(pull, {
        readComments: async () => pull.comments,
        readThreads: async () => pull.threads,
        readStatuses: async () => pull.statuses,
      });
    };
    return { ...fake, openPullRequest };
  };
}

/** A file of distinct lines, some of them replaced. */
export function numbered(name, count, replaced: Record<number, string> = {}) {
  return Array.from(
    { length: count },
    (_, index) => `${replaced[index + 1] ?? `export const ${name}${index + 1} = ${index + 1};`}\n`,
  ).join("");
}
