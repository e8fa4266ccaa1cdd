import { clip } from "../../../core/text.ts";
import type { BenchReport } from "../conclude.ts";
import { isPriced, priceOf } from "../decide.ts";
import type { Score } from "../score.ts";
import type { Rate } from "../statistics.ts";
import { html, type Markup } from "./markup.ts";
import { formatCount, formatRate, measureName } from "./sections.ts";

const PLOT = { left: 76, right: 540, top: 20, bottom: 340 };
const HEIGHT = 396;
const LABEL_X = PLOT.right + 36;
const LABEL_HEIGHT = 22;
/** Of the larger type that narrow screens get. */
const LABEL_CHARACTER_WIDTH = 12;
const MAX_LABEL_LENGTH = 40;
const SHARES = [0, 0.25, 0.5, 0.75, 1];
const COLOURS = 6;

interface Point {
  arm: Score;
  colour: number;
  rate: Rate;
  price: string;
  x: number;
  y: number;
}

/** Cost against catch rate. Each point is named at the end of its own line, so that colour carries nothing alone. */
export function renderChart(report: BenchReport): Markup {
  const arms = report.arms.filter(({ perChange }) => perChange.inputTokens !== null);
  if (arms.length === 0 || report.sample.bugs === 0) return html``;

  const priced = isPriced(arms);
  const show = (price: number): string => (priced ? `$${Number(price.toPrecision(3))}` : formatCount(price));
  const ticks = ticksUpTo(Math.max(...arms.map((arm) => priceOf(arm, arms))) || 1);
  const xOf = (price: number): number =>
    Math.round(PLOT.left + ((PLOT.right - PLOT.left) * price) / Math.max(...ticks));
  const points = arms.map((arm, index): Point => {
    const rate = report.dryRun ? arm.reached : arm.caughtInFirstFive;
    const price = priceOf(arm, arms);
    return { arm, colour: index % COLOURS, rate, price: show(price), x: xOf(price), y: yOf(rate.hits / rate.total) };
  });
  const xName = `${report.dryRun ? "Estimated" : "Mean"} ${priced ? "cost" : "tokens"} for each change`;
  const yName = measureName(report);
  const longestLabel = Math.min(MAX_LABEL_LENGTH, Math.max(...arms.map(({ name }) => name.length)));
  const width = LABEL_X + longestLabel * LABEL_CHARACTER_WIDTH;
  const height = Math.max(HEIGHT, PLOT.top + points.length * LABEL_HEIGHT);

  return html`<figure>
    <div class="scroll" role="region" aria-label="Chart" tabindex="0">
      <svg viewBox="0 0 ${width} ${height}" role="img" aria-labelledby="chart-title chart-text">
        <title id="chart-title">${yName} against ${xName.toLowerCase()}</title>
        <desc id="chart-text">${points.map(describePoint).join(". ")}.</desc>
        ${SHARES.map(renderGridLine)}
        ${ticks.map((tick) => html`<text class="tick" x="${xOf(tick)}" y="${PLOT.bottom + 20}" text-anchor="middle">${show(tick)}</text>`)}
        <text x="${(PLOT.left + PLOT.right) / 2}" y="${PLOT.bottom + 46}" text-anchor="middle">${xName}</text>
        <text transform="translate(14 ${yOf(0.5)}) rotate(-90)" text-anchor="middle">${yName}</text>
        ${withLabelHeights(points).map(renderPoint)}
      </svg>
    </div>
    <figcaption>Higher and further left is better. Bars are 95% intervals; hollow points are baselines.</figcaption>
  </figure>`;
}

function yOf(share: number): number {
  return Math.round(PLOT.bottom - (PLOT.bottom - PLOT.top) * share);
}

/** From 0, in steps of 1, 2 or 5 times a power of ten. */
function ticksUpTo(most: number): number[] {
  const magnitude = 10 ** Math.floor(Math.log10(most));
  const step = magnitude * ([0.2, 0.5, 1].find((factor) => most <= 5 * factor * magnitude) ?? 2);
  return Array.from({ length: Math.floor(most / step) + 2 }, (_, index) => index * step);
}

/** Each label as near its point's height as the others allow. */
function withLabelHeights(points: Point[]): (Point & { labelY: number })[] {
  let lowest = PLOT.top - LABEL_HEIGHT;
  return points
    .toSorted((a, b) => a.y - b.y || b.x - a.x)
    .map((point, index) => {
      const leavingRoom = PLOT.bottom - (points.length - 1 - index) * LABEL_HEIGHT;
      lowest = Math.max(lowest + LABEL_HEIGHT, Math.min(point.y, leavingRoom));
      return { ...point, labelY: lowest };
    });
}

function renderGridLine(share: number): Markup {
  const y = yOf(share);
  return html`<path class="grid" d="M${PLOT.left} ${y}H${PLOT.right}" />
    <text class="tick" x="${PLOT.left - 8}" y="${y + 4}" text-anchor="end">${100 * share}%</text>`;
}

function renderPoint(point: Point & { labelY: number }): Markup {
  const { arm, colour, rate, x, y, labelY } = point;
  const [low, high] = [yOf(rate.low), yOf(rate.high)];
  return html`<g class="arm colour-${colour} ${arm.approach}">
    <title>${describePoint(point)}</title>
    <path class="leader" d="M${x} ${y}L${LABEL_X - 6} ${labelY}" />
    <path class="interval" d="M${x - 4} ${low}h8m-4 0V${high}m-4 0h8" />
    <circle cx="${x}" cy="${y}" r="6" />
    <text x="${LABEL_X}" y="${labelY + 4}">${clip(arm.name, MAX_LABEL_LENGTH)}</text>
  </g>`;
}

function describePoint({ arm, rate, price }: Point): string {
  return `${arm.name}: ${formatRate(rate)} at ${price}`;
}
