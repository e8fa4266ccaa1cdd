/** `text` is what follows the command's name, up to the next command, quotation or code block. */
export interface Command {
  name: "review" | "dismiss";
  text: string;
}

const COMMAND = /^ {0,3}\/reticle[ \t]+(review|dismiss)(?![\w-])[ \t:]*(.*)/i;
const FENCE = /^ {0,3}(`{3,}|~{3,})/;
/** A reply by e-mail goes on with a quotation or a signature. */
const END_OF_TEXT = /^ {0,3}(?:>|-- ?$|On .* wrote:$)/;

/** A command opens a line. In a quotation or a code block it is only being talked about. */
export function parseCommands(body: string): Command[] {
  if (body.startsWith("<!-- reticle:")) return [];
  const commands: Command[] = [];
  let open: Command | undefined;
  let openFence: string | undefined;
  for (const line of body.split(/\r?\n/)) {
    const fence = FENCE.exec(line)?.[1];
    if (openFence !== undefined) {
      if (fence?.startsWith(openFence)) openFence = undefined;
      continue;
    }
    openFence = fence;
    const [, name, text = ""] = COMMAND.exec(line) ?? [];
    if (name) commands.push((open = { name: name.toLowerCase() as Command["name"], text: text.trim() }));
    else if (fence !== undefined || END_OF_TEXT.test(line)) open = undefined;
    else if (open) open.text = `${open.text}\n${line}`.trim();
  }
  return commands;
}
