const SUBJECT = String.raw`([$@]?\w+(?:(?:\.|->)\w+)*)`;
const NULL = "(?:null|undefined|nil|None|NULL|nullptr)";

const ABSENT = [
  `${SUBJECT} *(?:===?|is) *${NULL}`,
  `(?:!|not )${SUBJECT}`,
  String.raw`${SUBJECT}\.(?:nil\?|is_none\(\)|is_null\(\))`,
].map((test) => new RegExp(`^${test}$`));

const PRESENT = [`${SUBJECT} *(?:!==?|is not) *${NULL}`, SUBJECT].map((test) => new RegExp(`^${test}$`));

/** The value that is null when this condition holds, if that is all that it says. */
export function subjectKnownAbsent(condition: string): string | undefined {
  return subjectOf(condition, ABSENT);
}

export function subjectKnownPresent(condition: string): string | undefined {
  return subjectOf(condition, PRESENT);
}

function subjectOf(condition: string, tests: RegExp[]): string | undefined {
  const bare = condition.replace(/^\((.*)\)$/s, "$1").trim();
  return tests.map((test) => test.exec(bare)?.[1]).find((subject) => subject !== undefined);
}
