/** HTML that is safe to place in a page. Only `html` makes it, so that text cannot get there unescaped. */
export interface Markup {
  readonly markup: string;
}

type Part = string | number | Markup | Part[];

export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return { markup: String.raw({ raw: strings }, ...parts.map(render)) };
}

function render(part: Part): string {
  if (Array.isArray(part)) return part.map(render).join("");
  if (typeof part === "object") return part.markup;
  return String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Every colour has a contrast of at least 4.5 to 1 with its background. */
export const STYLE: Markup = {
  markup: `<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --faint: #57606a; --rule: #d5dae0; --wash: #f4f6f8;
  --0: #0b62c4; --1: #b34700; --2: #147a42; --3: #8a3fc7; --4: #c01f62; --5: #4d5661; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #12161c; --ink: #e4e9ef; --faint: #9ba6b2; --rule: #343c46; --wash: #1b212a;
    --0: #6cb2ff; --1: #ffa35c; --2: #5fd08d; --3: #cba0ff; --4: #ff8ab5; --5: #b9c2cc; }
}
body { max-width: 60rem; margin: 0 auto; padding: 2rem 1rem 4rem; background: var(--paper); color: var(--ink);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0 0 .5rem; font-size: 1.75rem; }
h2 { margin: 2.25rem 0 .5rem; font-size: 1.2rem; }
p { margin: .5rem 0; }
figure { margin: 1.5rem 0; }
figcaption, .note { color: var(--faint); font-size: .875rem; }
.scroll { overflow-x: auto; }
.warning { padding: .5rem .75rem; border-left: 4px solid var(--1); background: var(--wash); }
pre { padding: .75rem 1rem; background: var(--wash); white-space: pre-wrap; }
table { min-width: 40%; border-collapse: collapse; font-size: .9375rem; font-variant-numeric: tabular-nums; }
th, td { padding: .4rem .8rem; border-bottom: 1px solid var(--rule); text-align: right; vertical-align: top; white-space: nowrap; }
tr:first-child th { color: var(--faint); font-size: .8125rem; }
tr > :first-child { position: sticky; left: 0; padding-left: 0; background: var(--paper); }
.words { text-align: left; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(8.5rem, 1fr)); gap: .75rem; margin: 1.5rem 0; }
.figures div { padding: .75rem 1rem; border-radius: 6px; background: var(--wash); }
dt { color: var(--faint); font-size: .8125rem; }
dd { margin: 0; font-size: 1.6rem; font-weight: 600; }
table:has(.bar) { width: 100%; }
.key { width: 45%; padding-right: 0; text-align: left; font-weight: 400; }
.key i { display: inline-block; width: .7em; height: .7em; margin: 0 .35em 0 1em; }
.key i:first-child { margin-left: 0; }
.bar { padding-right: 0; vertical-align: middle; }
.bar div { display: flex; height: .9rem; }
.part-0 { background: var(--2); } .part-1 { background: var(--0); } .part-2 { background: var(--1); } .part-3 { background: var(--rule); }
svg { display: block; min-width: 20rem; max-height: 28rem; font-size: 14px; fill: currentColor; }
svg path { fill: none; stroke: currentColor; }
svg .grid { stroke: var(--rule); }
.tick { color: var(--faint); font-size: .86em; }
@media (max-width: 40rem) { svg { font-size: 19px; } }
.arm text { font-weight: 600; }
.arm circle { stroke: var(--paper); stroke-width: 1.5; }
.baseline circle, .baseline-lookups circle { fill: var(--paper); stroke: currentColor; stroke-width: 2.5; }
.interval { stroke-width: 1.5; opacity: .6; }
.leader { stroke-dasharray: 2 4; opacity: .7; }
svg:has(.arm:hover) .arm:not(:hover) { opacity: .2; }
${[0, 1, 2, 3, 4, 5].map((index) => `.colour-${index} { color: var(--${index}); }`).join("\n")}
</style>`,
};
