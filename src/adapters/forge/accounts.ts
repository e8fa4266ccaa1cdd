export interface Account {
  login: string;
  id?: number | null;
}

/** Null is a deleted account. */
export type IsOurs = (account: Account | null | undefined) => boolean;

/** Whose comments count as ours. A marker in a comment proves nothing unless one of these wrote it. */
export interface OwnAccounts {
  believe: (logins?: string[]) => void;
  read: () => Promise<IsOurs>;
}

/** `readLogin` names the token's account, if there is a token. */
export function createOwnAccounts(
  readLogin: () => Promise<string | undefined>,
  isCi: (account: Account) => boolean,
): OwnAccounts {
  let isBelieved: typeof isCi = () => false;
  return {
    believe(logins) {
      isBelieved = logins ? ({ login }) => logins.some((name) => name.toLowerCase() === login.toLowerCase()) : isCi;
    },
    async read() {
      const own = await readLogin();
      return (account) => (account ? account.login === own || isBelieved(account) : false);
    },
  };
}

/** GitHub marks an App by its name. GitLab and Gitea mark nothing on a comment, so the names that they give are the sign. */
export function isBot(login: string): boolean {
  return /\[bot\]$|[-_]bot$|^(project|group)_\d+_bot|^service_account_|^(gitea|forgejo)-actions$|^GitLabDuo$/i.test(
    login,
  );
}
