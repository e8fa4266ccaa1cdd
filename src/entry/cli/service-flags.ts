import { InvalidArgumentError, type Command } from "commander";

const MAX_PORT = 65_535;

export interface ServiceFlags {
  config: string;
  host: string;
}

export function addServiceFlags(command: Command): Command {
  return command
    .requiredOption("--config <file>", "the service's settings: repositories, models and limits")
    .option("--host <address>", "the address to listen on", parseHost, "127.0.0.1");
}

export const parsePort = wholeNumber(0, MAX_PORT);

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** To Node, an empty host means every interface, and an unset shell variable must not ask for that. */
function parseHost(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("Give an address, such as 0.0.0.0 for every interface.");
  return text;
}
