/**
 * Tried in order when `models.review` is not set. All are Apache-2.0 instruct models that answer without a thinking
 * phase. Each is smaller than the one before, so that consent to the first covers the rest; the sizes are rounded, and
 * let us ask before any request leaves the machine.
 */
export const DEFAULT_MODELS = [
  { id: "hf:unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M", bytes: 2_500_000_000 },
  { id: "hf:Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF:Q4_K_M", bytes: 1_120_000_000 },
  { id: "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF:Q4_K_M", bytes: 1_060_000_000 },
] as const;
