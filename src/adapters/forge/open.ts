import type { Forge, ForgeRepository, PullRequestTarget, RepositoryTarget } from "../../ports/forge.ts";
import type { ForgeOptions } from "./options.ts";

/** Makes no request. */
export async function openForge(target: PullRequestTarget, options: ForgeOptions): Promise<Forge> {
  switch (target.forge) {
    case "github":
      return (await import("./github/forge.ts")).createGitHubForge(target, options);
    case "gitea":
      return (await import("./gitea/forge.ts")).createGiteaForge(target, options);
    case "gitlab":
      return (await import("./gitlab/forge.ts")).createGitLabForge(target, options);
  }
}

/** Makes no request. */
export function openRepository(target: RepositoryTarget, options: ForgeOptions): Promise<ForgeRepository> {
  // No pull request has this number.
  return openForge({ ...target, number: 0 }, options);
}
