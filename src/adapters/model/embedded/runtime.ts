import { existsSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../cache-folder.ts";
import type { Environment } from "../../../settings/settings.ts";

/** `runtime-lock.json` pins this version, and every package that it needs. */
export const RUNTIME_VERSION = "3.21.1";

export function runtimeFolder(env: Environment): string {
  return join(cacheFolder(env), "runtime", `node-llama-cpp-${RUNTIME_VERSION}-${process.platform}-${process.arch}`);
}

export function runtimeEntry(env: Environment): string {
  return join(runtimeFolder(env), "node_modules", "node-llama-cpp", "dist", "index.js");
}

/** The folder only ever appears whole, by a rename. */
export function isRuntimeInstalled(env: Environment): boolean {
  return existsSync(runtimeEntry(env));
}

// The part of node-llama-cpp that we use. The package is installed on first use, so its own types are not at hand.

export type Token = number;

export interface Runtime {
  getLlama(options: {
    build: "never";
    skipDownload: true;
    progressLogs: false;
    maxThreads: number;
    logLevel: "error";
    logger(level: string, message: string): void;
  }): Promise<Llama>;
  resolveChatWrapper(model: LlamaModel, options: { customWrapperSettings: object }): ChatWrapper;
  LlamaGrammarEvaluationState: new (options: { model: LlamaModel; grammar: object }) => object;
}

export interface Llama {
  readonly cpuMathCores: number;
  loadModel(options: { modelPath: string }): Promise<LlamaModel>;
  createGrammarForJsonSchema(schema: object): Promise<object>;
  dispose(): Promise<void>;
}

export interface LlamaModel {
  readonly trainContextSize: number;
  readonly tokenizer: unknown;
  tokenize(text: string): Token[];
  detokenize(tokens: Token[]): string;
  createContext(options: { contextSize: number; threads: number }): Promise<{ getSequence(): Sequence }>;
  createEmbeddingContext(options: {
    contextSize: number;
    batchSize: number;
    threads: number;
  }): Promise<EmbeddingContext>;
}

export interface Sequence {
  /** How many tokens it holds. */
  readonly nextTokenIndex: number;
  /** Keeps what it holds as far as that agrees with `tokens`, and drops the rest. */
  adaptStateToTokens(tokens: Token[], allowShift: false): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: Token[]): Promise<void>;
  /** Ends when the model does. */
  evaluate(tokens: Token[], options: { temperature: number; grammarEvaluationState: object }): AsyncIterable<Token>;
}

export interface EmbeddingContext {
  getEmbeddingFor(tokens: Token[]): Promise<{ vector: readonly number[] }>;
}

type Message = { type: "system" | "user"; text: string } | { type: "model"; response: string[] };

export interface ChatWrapper {
  /** Only the template yields control tokens: one that is spelled out in a message stays text. */
  generateContextState(options: { chatHistory: Message[] }): { contextText: { tokenize(tokenizer: unknown): Token[] } };
}
