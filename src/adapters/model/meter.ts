import { messageOf } from "../../core/error.ts";
import type { Budget, ModelProfile, Reservation, TokenCounts } from "../../ports/model.ts";
import type { Usage } from "../../core/report.ts";
import { plural } from "../../core/text.ts";
import { addUsage, NO_USAGE } from "../../core/usage.ts";
import type { Warning } from "../../core/warning.ts";
import { failure, INTERRUPTED, type Answer, type CallFailure, type Watch } from "./endpoint.ts";

/** Longer delays overflow Node's timers and fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
/** `timeoutSeconds` limits silence. A call that keeps sending is ended after this many times as long. */
const TIMEOUTS_A_CALL = 6;

interface MeteredCall<T> {
  model: Pick<ModelProfile, "id" | "price"> & { maxOutputTokens?: number };
  /** Of everything that the model will read. */
  inputBytes: number;
  outputTokens: { wanted: number; floor: number };
  keepBackUsd: number;
  signal: AbortSignal | undefined;
  send(maxOutputTokens: number, watch: Watch): Promise<Answer<T>>;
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

  /** The most output that a call has had outside its limit. Later calls reserve that much more. */
  let mostOverrun = 0;
  const answered = new Set<string>();
  /** Unless a model is seen to keep to its limit, it may think as long as it can. Near the cap, its calls so run alone. */
  const possibleOverrun = ({ id, maxOutputTokens = 0 }: MeteredCall<unknown>["model"]): number =>
    answered.has(id) && mostOverrun === 0 ? 0 : maxOutputTokens;

  async function call<T>(request: MeteredCall<T>): Promise<Billed<T>> {
    const { price } = request.model;
    const [overrun, possible] = [mostOverrun, possibleOverrun(request.model)];
    const worstCase = price && ((limit: number): number => price.worstCaseUsd(request.inputBytes, limit + overrun));
    const allowance = await reserveFor(request, worstCase, possible, budget);
    if (!allowance.ok) return { ...allowance, ...NO_BILL };
    if (mostOverrun > overrun || possibleOverrun(request.model) !== possible) {
      // The worst case changed while this call waited for its money.
      await allowance.reservation?.settle(0).catch(() => {});
      return call(request);
    }

    const startedAt = performance.now();
    const limit = allowance.outputTokens;
    const {
      tokens,
      doubtful,
      hiddenTokens = 0,
      chargedUsd,
      ...answer
    } = await sendInTime(request, limit, timeoutSeconds);
    const elapsedMs = performance.now() - startedAt;
    mostOverrun = Math.max(mostOverrun, hiddenTokens, (tokens?.outputTokens ?? 0) - limit);
    if (answer.ok) answered.add(request.model.id);

    const worstUsd = worstCase?.(limit) ?? 0;
    const costUsd = chargedUsd ?? (price && tokens ? price.costUsd(tokens) : worstUsd);
    const usage = usageOf(tokens, price || chargedUsd ? costUsd : null);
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

/** The most that a call can cost, by its output limit. */
type WorstCase = (outputLimit: number) => number;

async function reserveFor(
  { model, outputTokens, keepBackUsd, signal }: MeteredCall<unknown>,
  worstCase: WorstCase | undefined,
  possibleOverrun: number,
  budget: Budget | undefined,
): Promise<Allowance> {
  if (signal?.aborted) return INTERRUPTED;
  if (!budget) return { ok: true, outputTokens: outputTokens.wanted };
  if (!worstCase) {
    return failure("cost-cap", "no", `A cost cap is set but ${model.id} has no known price. Add it to modelPrices.`);
  }

  const [minUsd, maxUsd] = [worstCase(outputTokens.floor), worstCase(outputTokens.wanted + possibleOverrun)];
  try {
    const reservation = await budget.reserve({ minUsd, maxUsd, keepBackUsd, signal });
    if (reservation)
      return { ok: true, reservation, outputTokens: affordable(outputTokens, worstCase, reservation.grantedUsd) };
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
function affordable(range: { wanted: number; floor: number }, worstCase: WorstCase, grantedUsd: number): number {
  let [low, high] = [range.floor, range.wanted];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (worstCase(middle) <= grantedUsd) low = middle;
    else high = middle - 1;
  }
  return low;
}

async function sendInTime<T>(call: MeteredCall<T>, outputTokens: number, timeoutSeconds: number): Promise<Answer<T>> {
  const timeout = new AbortController();
  const endAfter = (seconds: number, reason: string): NodeJS.Timeout =>
    setTimeout(() => timeout.abort(reason), Math.min(seconds * 1000, MAX_TIMER_MS));
  const [idle, whole] = [endAfter(timeoutSeconds, "idle"), endAfter(timeoutSeconds * TIMEOUTS_A_CALL, "endless")];
  const signal = call.signal ? AbortSignal.any([call.signal, timeout.signal]) : timeout.signal;
  const answer = await call
    .send(outputTokens, { signal, onActivity: () => idle.refresh() })
    .catch((error: unknown) => ({
      ...failure("unavailable", "no", `The call to ${call.model.id} failed: ${messageOf(error)}`),
      tokens: undefined,
    }));
  clearTimeout(idle);
  clearTimeout(whole);

  if (answer.ok || !signal.aborted) return answer;
  if (call.signal?.aborted) return { ...INTERRUPTED, tokens: answer.tokens };
  const isIdle = timeout.signal.reason === "idle";
  const seconds = plural(timeoutSeconds * (isIdle ? 1 : TIMEOUTS_A_CALL), "second");
  const message = `${call.model.id} timed out after ${seconds}. Raise timeoutSeconds.`;
  // Whether another try is worth the wait is the endpoint's call: a local model would be just as slow again.
  return {
    ...failure("unavailable", isIdle && answer.retry === "later" ? "later" : "no", message),
    tokens: answer.tokens,
  };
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
