import { z } from "zod";
import type { PullRequestTarget } from "../../core/forge.ts";
import type { Api } from "../api.ts";

const WRITING = new Set(["write", "admin", "owner"]);
const NOT_TOLD = [403, 404];

const Team = z.object({ permission: z.string(), units_map: z.record(z.string(), z.string()).nullish() });

/** Only a repository's administrators are told another account's permission. For other tokens it is inferred. */
export async function canWrite(api: Api, { repository }: PullRequestTarget, login: string): Promise<boolean> {
  if (login === "") return false;
  const collaborator = `/collaborators/${encodeURIComponent(login)}`;
  const told = await api.find(`${collaborator}/permission`, z.object({ permission: z.string() }), NOT_TOLD);
  if (told) return WRITING.has(told.permission);

  // Those who can be assigned are the writers, and the members of teams that may only read pull requests.
  const assignees = await api.find("/assignees", z.array(z.object({ login: z.string() })), NOT_TOLD);
  if (!assignees?.some((account) => account.login === login)) return false;
  if (repository.startsWith(`${login}/`)) return true;
  if (
    (await api.find(
      collaborator,
      z.unknown().transform(() => true),
      NOT_TOLD,
    )) === true
  )
    return true;
  const teams = await api.find("/teams", z.array(Team), [...NOT_TOLD, 405]);
  return teams?.every((team) => WRITING.has(team.units_map?.["repo.pulls"] ?? team.permission)) ?? false;
}
