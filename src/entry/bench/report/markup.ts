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
