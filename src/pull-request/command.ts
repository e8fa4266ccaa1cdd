/** `target` is the word after `dismiss`: a finding's id, or the first word of the reason. */
export type Command = { name: "review" } | { name: "dismiss"; target: string | undefined };

const COMMAND = /^ {0,3}\/reticle[ \t]+(review|dismiss)(?![\w-])[ \t:]*(\S*)/i;
const FENCE = /^ {0,3}(`{3,}|~{3,})/;

/** A command opens a line. In a quotation or a code block it is only being talked about. */
export function parseCommands(body: string): Command[] {
  if (body.startsWith("<!-- reticle:")) return [];
  const commands: Command[] = [];
  let openFence: string | undefined;
  for (const line of body.split(/\r?\n/)) {
    const fence = FENCE.exec(line)?.[1];
    if (openFence !== undefined) {
      if (fence?.startsWith(openFence)) openFence = undefined;
      continue;
    }
    openFence = fence;
    const [, name, word = ""] = COMMAND.exec(line) ?? [];
    if (name?.toLowerCase() === "review") commands.push({ name: "review" });
    else if (name)
      commands.push({ name: "dismiss", target: word.replace(/^\W+|\W+$/g, "").toLowerCase() || undefined });
  }
  return commands;
}
