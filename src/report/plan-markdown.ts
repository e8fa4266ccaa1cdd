import type { Plan } from "../core/report.ts";
import { describeCoverage, describePass } from "./coverage.ts";
import { inertPhrase, inlineCode } from "./inert.ts";
import { joinBlocks, titledList, unreadFilesBlock, warningsBlock } from "./markdown-parts.ts";
import { describeChange, describeEstimate, describeModels, describeSmallestCap, ruleFileLists } from "./wording.ts";

export function renderPlanMarkdown(plan: Plan): string {
  const heading = `## Plan for ${inertPhrase(describeChange(plan.change))}`;
  if (plan.files.length === 0) {
    return `${joinBlocks(heading, "Nothing to review: the change is empty.", warningsBlock(plan.warnings))}\n`;
  }
  const smallestCap = describeSmallestCap(plan.estimate);
  const facts = [
    `- **Would read:** ${describeCoverage(plan.files)}`,
    `- **Packing:** ${plan.packing}. ${inertPhrase(plan.packingReason)}`,
    `- **Blind spot:** ${inertPhrase(plan.blindSpot)}`,
    `- **Model:** ${describeModels(plan.models, inlineCode)}`,
    `- **Estimate:** ${describeEstimate(plan.estimate)}`,
    ...ruleFileLists(plan).map(([name, paths]) => `- **${name}:** ${paths.map((path) => inlineCode(path)).join(", ")}`),
    ...(smallestCap ? [`- **Smallest cap:** ${smallestCap}`] : []),
  ];
  const passes = plan.passes.map((pass, index) =>
    titledList(
      `Pass ${index + 1}: ${describePass(pass)}`,
      pass.files.map((path) => `- ${inlineCode(path)}`),
    ),
  );
  const leftOut = unreadFilesBlock(plan.files);
  const report = joinBlocks(
    heading,
    facts.join("\n"),
    warningsBlock(plan.warnings),
    passes.length > 0 && joinBlocks("### Passes", passes.join("\n\n")),
    leftOut && joinBlocks("### Left out", leftOut),
  );
  return `${report}\n`;
}
