/** What the contract needs of a forge. Each action may be asynchronous, because on a real server it is. */
interface Project {
  env: object;
  repository: object;
  commitToBase(files): unknown;
  openIssue(fields: { title; body }): number | Promise<number>;
  tokenOf(login): string | Promise<string>;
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
  readReactions(comment): Promise<string[]>;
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
        async readReactions({ id }) {
          const comment = [...pull.comments, ...pull.threads].find((each) => each.id === Number(id));
          return (comment.reactions ?? comment.awards).map(({ content, name }) => content ?? name);
        },
        readStatuses: async () => pull.statuses,
      });
    };
    const tokenOf = (login) => {
      fake.state.tokens[`token-of-${login}`] = { ...fake.state.tokens[fake.token], login };
      return `token-of-${login}`;
    };
    return { ...fake, openPullRequest, tokenOf };
  };
}

/** A file of distinct lines, some of them replaced. */
export function numbered(name, count, replaced: Record<number, string> = {}) {
  return Array.from(
    { length: count },
    (_, index) => `${replaced[index + 1] ?? `export const ${name}${index + 1} = ${index + 1};`}\n`,
  ).join("");
}

export async function collect(iterable) {
  const items: any[] = [];
  for await (const item of iterable) items.push(item);
  return items;
}
