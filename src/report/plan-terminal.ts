import type { Plan } from "../core/report.ts";
import { describeCoverage, describePass } from "./coverage.ts";
import { oneLine } from "./inert.ts";
import { joinParagraphs, labelled, openScreen, pathText, wrap, type ScreenOptions } from "./screen.ts";
import { unreadLines, warningLines } from "./terminal-parts.ts";
import { describeChange, describeEstimate, describeModels, describeSmallestCap, ruleFileLists } from "./wording.ts";

export function renderPlanTerminal(plan: Plan, options: ScreenOptions = {}): string {
  const screen = openScreen(options);
  const { bold } = screen.colors;
  const heading = wrap(screen, `Plan for ${oneLine(describeChange(plan.change))}`).map(bold);
  const warnings = plan.warnings.flatMap((warning) => warningLines(screen, warning));
  if (plan.files.length === 0) {
    return joinParagraphs([heading, warnings, wrap(screen, "Nothing to review: the change is empty.")]);
  }
  return joinParagraphs([
    heading,
    ...plan.passes.map((pass, index) => [
      ...wrap(screen, `Pass ${index + 1}: ${describePass(pass)}`).map(bold),
      ...pass.files.map((path) => `  ${pathText(path)}`),
    ]),
    unreadLines(screen, plan.files),
    warnings,
    [
      ...labelled(screen, "Would read", describeCoverage(plan.files)),
      ...labelled(screen, "Packing", `${plan.packing}. ${plan.packingReason}`),
      ...labelled(screen, "Blind spot", plan.blindSpot),
      ...labelled(screen, "Model", describeModels(plan.models)),
      ...labelled(screen, "Estimate", describeEstimate(plan.estimate)),
      ...ruleFileLists(plan).flatMap(([name, paths]) =>
        labelled(screen, name, paths.map((path) => pathText(path)).join(", ")),
      ),
      ...labelled(screen, "Smallest cap", describeSmallestCap(plan.estimate)),
    ],
  ]);
}
