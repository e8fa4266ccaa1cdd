import { clip } from "../../../core/text.ts";
import type { BenchReport } from "../conclude.ts";
import { isPriced, priceOf } from "../decide.ts";
import { html, type Markup } from "../../../report/markup.ts";
import { formatCount, formatRate, measureName } from "./sections.ts";

const PLOT = { left: 76, right: 540, top: 20, bottom: 340 };
const HEIGHT = 396;
/** The character's width is that of the larger type that narrow screens get. */
const LABEL = { x: PLOT.right + 36, height: 22, characterWidth: 12, maxLength: 40 };
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const COLOURS = 6;

const xOf = (share: number): number => Math.round(PLOT.left + (PLOT.right - PLOT.left) * share);
const yOf = (share: number): number => Math.round(PLOT.bottom - (PLOT.bottom - PLOT.top) * share);

/** Cost against catch rate. Each point is named at the end of its own line, so that colour carries nothing alone. */
export function renderChart(report: BenchReport): Markup {
  const arms = report.arms.filter(({ perChange }) => perChange.inputTokens !== null);
  if (arms.length === 0 || report.sample.bugs === 0) return html``;

  const show = (price: number): string => (isPriced(arms) ? `$${Number(price.toPrecision(3))}` : formatCount(price));
  const dearest = Math.max(...arms.map((arm) => priceOf(arm, arms))) || 1;
  const magnitude = 10 ** Math.floor(Math.log10(dearest));
  const axisEnd = (Math.floor(dearest / magnitude) + 1) * magnitude;
  const xName = `${report.dryRun ? "Estimated" : "Mean"} ${isPriced(arms) ? "cost" : "tokens"} for each change`;
  const yName = measureName(report);

  const points = arms
    .map((arm) => ({ arm, price: priceOf(arm, arms), rate: report.dryRun ? arm.reached : arm.caughtInFirstFive }))
    .toSorted((a, b) => b.rate.hits - a.rate.hits || b.price - a.price)
    .map(({ arm, price, rate }, index) => {
      const [x, y, labelY] = [xOf(price / axisEnd), yOf(rate.hits / rate.total), PLOT.top + index * LABEL.height];
      return html`<g class="arm colour-${index % COLOURS} ${arm.approach}">
        <title>${arm.name}: ${formatRate(rate)} at ${show(price)}</title>
        <path class="leader" d="M${x} ${y}L${LABEL.x - 6} ${labelY}" />
        <path class="interval" d="M${x - 4} ${yOf(rate.low)}h8m-4 0V${yOf(rate.high)}m-4 0h8" />
        <circle cx="${x}" cy="${y}" r="6" />
        <text x="${LABEL.x}" y="${labelY + 4}">${clip(arm.name, LABEL.maxLength)}</text>
      </g>`;
    });
  const grid = TICKS.map(
    (share) =>
      html`<path class="grid" d="M${PLOT.left} ${yOf(share)}H${PLOT.right}" />
        <text class="tick" x="${PLOT.left - 8}" y="${yOf(share) + 4}" text-anchor="end">${100 * share}%</text>
        <text class="tick" x="${xOf(share)}" y="${PLOT.bottom + 20}" text-anchor="middle"
          >${show(share * axisEnd)}</text
        >`,
  );
  const width =
    LABEL.x + Math.min(LABEL.maxLength, Math.max(...arms.map(({ name }) => name.length))) * LABEL.characterWidth;
  const height = Math.max(HEIGHT, PLOT.top + points.length * LABEL.height);
  return html`<figure class="scroll" tabindex="0">
    <svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${yName} against ${xName.toLowerCase()}">
      <text x="${xOf(0.5)}" y="${PLOT.bottom + 46}" text-anchor="middle">${xName}</text>
      <text transform="translate(14 ${yOf(0.5)}) rotate(-90)" text-anchor="middle">${yName}</text>
      ${grid} ${points}
    </svg>
    <figcaption>Higher and further left is better. Bars are 95% intervals; hollow points are baselines.</figcaption>
  </figure>`;
}
