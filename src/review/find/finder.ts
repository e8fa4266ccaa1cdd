import type { Codebase } from "../../code/context/codebase.ts";
import type { Model, ModelRequest, Reply } from "../../ports/model.ts";
import type { Piece } from "../plan/pass.ts";
import type { FinderPrompt } from "./finder-prompt.ts";
import { finderFormat, type FinderReply } from "./reply.ts";
import { describePass } from "./request.ts";

/** All that a reading of a pass needs. */
export interface Finder {
  model: Model;
  prompt: FinderPrompt;
  codebase: Codebase;
  /** Whether other passes hold other parts of the change. */
  oneOfMany: boolean;
  keepBackUsd(): number;
  signal: AbortSignal;
}

/** A reply, and what went wrong after it had already been earned. */
export type Reading = Reply<FinderReply> & { faults?: string[] };

export type Read = (pieces: Piece[], finder: Finder, maxCalls: number) => Promise<Reading>;

export function askFinder(
  finder: Finder,
  { mayLookUp = false, ...request }: Pick<ModelRequest<unknown>, "user" | "maxCalls"> & { mayLookUp?: boolean },
): Promise<Reply<FinderReply>> {
  const { model, prompt, signal } = finder;
  return model.ask({
    ...request,
    system: prompt.system,
    shared: prompt.shared({ overview: finder.oneOfMany }) || undefined,
    format: finderFormat({ brief: prompt.brief, mayLookUp }),
    outputTokens: prompt.output,
    keepBackUsd: finder.keepBackUsd(),
    signal,
  });
}

/** The ordinary reading: one call, and no exploring. */
export const readOnce: Read = async (pieces, finder, maxCalls) =>
  askFinder(finder, { user: await describePass(pieces, finder.prompt, finder.codebase), maxCalls });
