import { z } from "zod";
import type { Api } from "../api.ts";
import { wasAnswered } from "../failure.ts";

const WRITING = new Set(["write", "admin", "owner"]);
const NOT_TOLD = [403, 404];
/** The answer for the teams of a repository that a person owns. */
const HAS_NO_TEAMS = 405;

const User = z.object({ login: z.string() });
const Team = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});

/**
 * Gitea tells an account's permission only to a repository's administrators, and even then says `none` for a team whose
 * rights are set unit by unit. So a yes is also inferred; what stays in doubt is a no.
 */
export async function canWrite(api: Api, apiUrl: string, login: string): Promise<boolean> {
  if (login === "") return false;
  const name = encodeURIComponent(login);
  const told = await api.find(`/collaborators/${name}/permission`, z.object({ permission: z.string() }), NOT_TOLD);
  if (told && WRITING.has(told.permission)) return true;

  // Those who can be assigned are the writers, and the members of teams that may only read pull requests.
  const assignees = await api.find("/assignees", z.array(User), NOT_TOLD);
  if (!assignees?.some((account) => account.login === login)) return false;
  const teams = await readTeams(api);
  if (!teams) return false;
  const accessOf = (team: z.infer<typeof Team>): string => team.units_map?.["repo.pulls"] ?? team.permission;
  if (!teams.some((team) => accessOf(team) === "read")) return true;

  for (const { id } of teams.filter((team) => WRITING.has(accessOf(team)))) {
    if (await api.find(`${apiUrl}/teams/${id}/members/${name}`, User, NOT_TOLD)) return true;
  }
  return false;
}

async function readTeams(api: Api): Promise<z.infer<typeof Team>[] | undefined> {
  try {
    return await api.find("/teams", z.array(Team), NOT_TOLD);
  } catch (error) {
    if (wasAnswered(error, [HAS_NO_TEAMS])) return [];
    throw error;
  }
}
