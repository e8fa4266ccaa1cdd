import { messageOf } from "../../core/error.ts";
import type { Budget, ModelProfile, Price, Reservation, TokenCounts } from "../../ports/model.ts";
import type { Usage } from "../../core/report.ts";
import { plural } from "../../core/text.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import type { Warning } from "../../core/warning.ts";
import type { Answer, CallFailure } from "./endpoint.ts";
import { failure, INTERRUPTED } from "./failure.ts";

/** Longer delays overflow Node's timers and fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

interface MeteredCall<T> {
  model: Pick<ModelProfile, "id" | "price">;
  /** Of everything that the model will read. */
  inputBytes: number;
  outputTokens: { wanted: number; floor: number };
  keepBackUsd: number;
  signal: AbortSignal | undefined;
  send(maxOutputTokens: number, signal: AbortSignal): Promise<Answer<T>>;
}

export interface Bill {
  usage: Usage;
  elapsedMs: number;
}

export type Billed<T> = ({ ok: true; value: T } | CallFailure) & Bill;

export const NO_BILL: Readonly<Bill> = { usage: NO_USAGE, elapsedMs: 0 };

/** Every call of a run passes through here: it is paid for beforehand, timed and counted. */
export interface Meter {
  call<T>(call: MeteredCall<T>): Promise<Billed<T>>;
  usage(): Usage;
  warnings(): Warning[];
}

export function createMeter(budget: Budget | undefined, timeoutSeconds: number): Meter {
  let total = NO_USAGE;
  let unmeasuredCalls = 0;
  let doubtfulCalls = 0;

  async function call<T>(request: MeteredCall<T>): Promise<Billed<T>> {
    const allowance = await reserveFor(request, budget);
    if (!allowance.ok) return { ...allowance, ...NO_BILL };

    const startedAt = performance.now();
    const { tokens, doubtful, ...answer } = await sendInTime(request, allowance.outputTokens, timeoutSeconds);
    const elapsedMs = performance.now() - startedAt;

    const { price } = request.model;
    const worstUsd = price?.worstCaseUsd(request.inputBytes, allowance.outputTokens) ?? 0;
    const costUsd = price && tokens ? price.costUsd(tokens) : worstUsd;
    const usage = usageOf(tokens, price ? costUsd : null);
    total = addUsage(total, usage);
    if (worstUsd > 0 && (!tokens || (doubtful && budget))) unmeasuredCalls++;
    if (doubtful) doubtfulCalls++;
    // A shared budget that cannot be reached keeps the whole reservation, which errs on the safe side.
    await allowance.reservation?.settle(doubtful ? Math.max(costUsd, worstUsd) : costUsd).catch(() => {});
    return { ...answer, usage, elapsedMs };
  }

  const warnings = (): Warning[] => [
    ...(unmeasuredCalls > 0 ? [unmeasured(unmeasuredCalls)] : []),
    ...(doubtfulCalls > 0 ? [undercounted(doubtfulCalls)] : []),
  ];
  return { call, usage: () => total, warnings };
}

type Allowance = { ok: true; outputTokens: number; reservation?: Reservation } | CallFailure;

async function reserveFor(call: MeteredCall<unknown>, budget: Budget | undefined): Promise<Allowance> {
  const { model, inputBytes, outputTokens, keepBackUsd, signal } = call;
  if (signal?.aborted) return INTERRUPTED;
  if (!budget) return { ok: true, outputTokens: outputTokens.wanted };
  if (!model.price) {
    return failure("cost-cap", "no", `A cost cap is set but ${model.id} has no known price. Add it to modelPrices.`);
  }

  const minUsd = model.price.worstCaseUsd(inputBytes, outputTokens.floor);
  const maxUsd = model.price.worstCaseUsd(inputBytes, outputTokens.wanted);
  try {
    const reservation = await budget.reserve({ minUsd, maxUsd, keepBackUsd, signal });
    if (reservation)
      return { ok: true, reservation, outputTokens: affordable(call, model.price, reservation.grantedUsd) };
  } catch (error) {
    return failure("unavailable", "later", `The shared budget could not be read: ${messageOf(error)}`);
  }
  if (signal?.aborted) return INTERRUPTED;
  return failure(
    "cost-cap",
    "no",
    `One more call to ${model.id} could pass the cost cap. Raise maxCostUsd, or the budget that this run shares.`,
  );
}

/** The largest output limit whose worst case is covered. */
function affordable({ inputBytes, outputTokens }: MeteredCall<unknown>, price: Price, grantedUsd: number): number {
  let [low, high] = [outputTokens.floor, outputTokens.wanted];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (price.worstCaseUsd(inputBytes, middle) <= grantedUsd) low = middle;
    else high = middle - 1;
  }
  return low;
}

async function sendInTime<T>(call: MeteredCall<T>, outputTokens: number, timeoutSeconds: number): Promise<Answer<T>> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), Math.min(timeoutSeconds * 1000, MAX_TIMER_MS));
  const signal = call.signal ? AbortSignal.any([call.signal, timeout.signal]) : timeout.signal;
  const answer = await call.send(outputTokens, signal).catch((error: unknown) => ({
    ...failure("unavailable", "no", `The call to ${call.model.id} failed: ${messageOf(error)}`),
    tokens: undefined,
  }));
  clearTimeout(timer);

  if (answer.ok || !signal.aborted) return answer;
  if (call.signal?.aborted) return { ...INTERRUPTED, tokens: answer.tokens };
  const message = `${call.model.id} timed out after ${plural(timeoutSeconds, "second")}. Raise timeoutSeconds.`;
  // Whether another try is worth the wait is the endpoint's call: a local model would be just as slow again.
  return { ...failure("unavailable", answer.retry === "later" ? "later" : "no", message), tokens: answer.tokens };
}

function usageOf(tokens: TokenCounts | undefined, costUsd: number | null): Usage {
  const { inputTokens = 0, cacheReadTokens = 0, outputTokens = 0 } = tokens ?? {};
  return { calls: 1, inputTokens, cachedInputTokens: cacheReadTokens, outputTokens, costUsd };
}

function unmeasured(calls: number): Warning {
  return {
    code: "usage-unknown",
    message: `The endpoint gave no credible token counts for ${plural(calls, "call")}, so each is counted at the most that it could have cost.`,
  };
}

function undercounted(calls: number): Warning {
  return {
    code: "usage-doubtful",
    message:
      `In ${plural(calls, "call")} the endpoint counted far fewer tokens than were sent. If that is no placeholder, ` +
      "it cut the prompt: raise the server's context length, or set contextWindow to match it.",
  };
}
