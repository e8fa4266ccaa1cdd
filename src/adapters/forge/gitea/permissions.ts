import * as z from "zod";
import type { Api } from "../api.ts";
import { wasAnswered } from "../failure.ts";

const WRITING = new Set(["write", "admin", "owner"]);
const WRITERS_UNITS = ["repo.code", "repo.pulls"];
const NOT_TOLD = [403, 404];
/** The answer for the teams of a repository that a person owns. */
const HAS_NO_TEAMS = 405;

const User = z.object({ login: z.string() });
const Team = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});
type Team = z.infer<typeof Team>;

/**
 * Gitea tells an account's permission only to a repository's administrators, and even then says `none` for a team whose
 * rights are set unit by unit. So a yes is also inferred; what stays in doubt is a no.
 */
export async function canWrite(api: Api, apiUrl: string, login: string): Promise<boolean> {
  if (login === "") return false;
  const name = encodeURIComponent(login);
  const told = await api.find(`/collaborators/${name}/permission`, z.object({ permission: z.string() }), NOT_TOLD);
  if (told?.permission === "admin" || told?.permission === "owner") return true;
  const teams = await readTeams(api);
  // A team's overall `write` is told for its members, even where it covers only the issues or the wiki.
  const mayMislead = (team: Team): boolean => team.permission === "write" && !isOfWriters(team);
  if (told?.permission === "write" && !teams?.some(mayMislead)) return true;
  if (!teams) return false;

  // Those who can be assigned are the writers, and the members of teams with almost any lesser right.
  const assignees = await api.find("/assignees", z.array(User), NOT_TOLD);
  if (!assignees?.some((account) => account.login === login)) return false;
  if (teams.every(isOfWriters)) return true;

  for (const { id } of teams.filter(isOfWriters)) {
    if (await api.find(`${apiUrl}/teams/${id}/members/${name}`, User, NOT_TOLD)) return true;
  }
  return false;
}

function isOfWriters({ permission, units_map }: Team): boolean {
  if (permission === "admin" || permission === "owner") return true;
  return units_map ? WRITERS_UNITS.some((unit) => WRITING.has(units_map[unit] ?? "none")) : permission === "write";
}

async function readTeams(api: Api): Promise<Team[] | undefined> {
  try {
    return await api.find("/teams", z.array(Team), NOT_TOLD);
  } catch (error) {
    if (wasAnswered(error, [HAS_NO_TEAMS])) return [];
    throw error;
  }
}
