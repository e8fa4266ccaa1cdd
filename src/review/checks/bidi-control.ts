import { codePointLabel } from "../../core/code-point.ts";
import { atLine, changedLines, isFixture, isProse, type Check, type Flaw } from "./check.ts";

/** Embeddings, overrides and isolates. The marks U+200E and U+200F cannot reorder a stretch of code. */
const CONTROL = /[\u202a-\u202e\u2066-\u2069]/;
const CLOSED_STRETCH =
  /[\u202a\u202b\u202d\u202e][^\u202a-\u202e\u2066-\u2069]*\u202c|[\u2066-\u2068][^\u202a-\u202e\u2066-\u2069]*\u2069/g;
const RIGHT_TO_LEFT_LETTER = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** A literal of nothing but controls names the characters, and hides nothing. */
const BARE_LITERAL = /(["'])[\u200e\u200f\u202a-\u202e\u2066-\u2069]+\1/g;
/** What translation libraries put around a value whose direction is unknown. A mark inside would choose one. */
const ISOLATED_VALUE = /\u2068[^\u061c\u200f\u202a-\u202e\u2066-\u2069]*\u2069/g;

const TRANSLATION_OR_DATA =
  /(?:^|\/)(?:locales?|i18n|l10n|lang|translations?|values-[\w-]+)\/|\.(?:pot?|xli?ff?|strings|arb|ftl|resx|properties|csv|tsv|svg|ipynb|jsonl?)$/i;

export const bidiControl: Check = {
  category: "security",
  rule: "bidi-control",
  run: ({ files }) =>
    files
      .filter(({ hunks }) => hunks.some(({ body }) => CONTROL.test(body)))
      .filter(({ path }) => !isProse(path) && !isFixture(path) && !TRANSLATION_OR_DATA.test(path))
      .flatMap((file): Flaw[] => {
        const [line, ...others] = changedLines(file, "+").filter(({ text }) => suspectControl(text) !== undefined);
        if (!line) return [];
        const alsoOn = others.length > 0 ? ` Later lines of this file hold such characters too.` : "";
        return [
          {
            ...atLine(file.path, line),
            severity: "high",
            title: "An invisible character reorders how this line is shown",
            message: `The line holds the bidirectional control ${codePointLabel(suspectControl(line.text) ?? "")}, so a reader may see other code than the compiler does. Remove it, or write it as an escape.${alsoOn}`,
          },
        ];
      }),
};

function suspectControl(line: string): string | undefined {
  const text = line.replace(BARE_LITERAL, "").replace(ISOLATED_VALUE, "");
  // Right-to-left text has a use for controls, as long as each is closed again.
  const rest = RIGHT_TO_LEFT_LETTER.test(text) ? text.replace(CLOSED_STRETCH, "").replace(CLOSED_STRETCH, "") : text;
  return CONTROL.exec(rest)?.[0];
}
