const MIN_OUTPUT_LIMIT = 256;
const REJECTION_STATUSES = new Set([400, 404, 415, 422, 501]);

/** What a model's endpoint has turned out to accept. Every field changes one way only, so adapting comes to an end. */
export interface Dialect {
  /** False: the schema goes into the prompt instead. */
  schema: boolean;
  cacheMarks: boolean;
  store: boolean;
  /** Use the other of `max_tokens` and `max_completion_tokens`. */
  otherLimitName: boolean;
  outputLimit: number;
  /** OpenAI serves some models on its Responses route alone. */
  responsesRoute: boolean;
}

export const FULL_DIALECT: Readonly<Dialect> = {
  schema: true,
  cacheMarks: true,
  store: true,
  otherLimitName: false,
  outputLimit: Infinity,
  responsesRoute: false,
};

const SCHEMA_PARAMETER =
  /response_?format|json[_ ]?schema|response_?(schema|mime_?type)|output_?config|text\.?format|structured output|json mode|invalid schema|grammar|requested parameters/i;
const CACHE_PARAMETER = /cache_?(control|point)|prompt[_ ]cach/i;
const LIMIT_PARAMETER = /max_?(completion_|output_?|new_)?tokens|maximum tokens/i;
const TOO_HIGH = /too (large|high|big)|at most|less than|exceed|maximum|range|between|<=|>/i;

/** The change that a rejection calls for, if it names something that was sent and can be done without. */
export function adapt(
  sent: Dialect & { maxOutputTokens: number },
  status: number,
  complaint: string,
): Partial<Dialect> | undefined {
  if (!REJECTION_STATUSES.has(status)) return undefined;
  if (!sent.responsesRoute && /supported in v1\/responses/.test(complaint)) return { responsesRoute: true };
  if (sent.cacheMarks && CACHE_PARAMETER.test(complaint)) return { cacheMarks: false };
  if (LIMIT_PARAMETER.test(complaint)) {
    const outputLimit = TOO_HIGH.test(complaint) ? limitNamed(complaint, sent.maxOutputTokens) : undefined;
    if (outputLimit !== undefined) return { outputLimit };
    if (!sent.otherLimitName && /max_(completion_)?tokens/.test(complaint)) return { otherLimitName: true };
  }
  if (sent.schema && SCHEMA_PARAMETER.test(complaint)) return { schema: false };
  return sent.store && /\bstore\b/.test(complaint) ? { store: false } : undefined;
}

function limitNamed(complaint: string, sentTokens: number): number | undefined {
  const numbers = (complaint.replace(/(?<=\d),(?=\d{3}\b)/g, "").match(/(?<![\w.-])\d+\b/g) ?? []).map(Number);
  const limit = Math.max(...numbers.filter((number) => number < sentTokens));
  if (limit < MIN_OUTPUT_LIMIT) return undefined;
  return /exclusive/.test(complaint) ? limit - 1 : limit;
}
