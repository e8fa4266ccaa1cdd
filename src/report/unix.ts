import { annotationsOf, type Annotated } from "./annotation.ts";
import { oneLine } from "./inert.ts";
import { pathText } from "./screen.ts";

/** `path:line: severity: title`, a line for each finding, as editors read a compiler's errors. */
export function renderUnix(report: Annotated): string {
  return annotationsOf(report)
    .map(({ finding: { path, severity, title }, startLine }) => `${path}:${startLine}: ${severity}: ${oneLine(title)}`)
    .map((line) => `${pathText(line)}\n`)
    .join("");
}
