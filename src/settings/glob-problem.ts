import picomatch from "picomatch";
import { hasTooManyWildcards } from "../core/glob.ts";
import { clip } from "../core/text.ts";

const MAX_GLOB_LENGTH = 1000;
const MAX_SHOWN_LENGTH = 80;

/** Why a glob would not match what its author meant, worded to follow the name of its key. */
export function globProblem(glob: string): string | undefined {
  const reason = reasonAgainst(glob);
  return reason && `has the bad glob "${clip(glob, MAX_SHOWN_LENGTH)}": ${reason}`;
}

function reasonAgainst(glob: string): string | undefined {
  if (/^[\s/]*$/.test(glob)) return 'it names nothing ("**" matches every file)';
  if (glob.length > MAX_GLOB_LENGTH) return `it is longer than ${MAX_GLOB_LENGTH} characters`;
  if (glob.startsWith("!")) return '"!" excludes only at the start of an entry of pathFilters';
  if (/\\\w/.test(glob)) return 'separate folders with "/", on Windows too';
  if (hasTooManyWildcards(glob))
    return 'it could take minutes to match (use at most three "*" in a name and four "**", and no repeated group)';
  try {
    // Without these options, picomatch turns a broken glob into one that quietly matches nothing.
    picomatch.makeRe(glob, { strictBrackets: true, debug: true, nonegate: true });
    return undefined;
  } catch {
    return 'its brackets or ranges are broken (write "\\" before a literal bracket)';
  }
}
