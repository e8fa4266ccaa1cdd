import { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import * as z from "zod";
import { ReticleError } from "../../core/error.ts";
import type { PullRequestTarget, Write } from "../../ports/forge.ts";
import { describeFailure, wasAnswered, writeOutcomeOf } from "./failure.ts";
import { FORGES } from "./hosts.ts";
import { withOwnNextLink } from "./next-page.ts";
import type { ForgeOptions } from "./options.ts";
import { createRetryingFetch, sleeperFor } from "./retrying-fetch.ts";

/** A list that goes on past this is a server going round in circles. */
const RUNAWAY_PAGES = 1_000;
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

export interface ApiStyle {
  /** The repository's address in the API. Paths are relative to it, unless they are whole URLs. */
  repositoryUrl: string;
  headers: Record<string, string>;
  /** The query that asks for the largest page. */
  largestPage: string;
  writeGapMs: number;
}

/** A forge's REST API. Reads reject with a `forge` error; writes never reject. */
export class Api {
  readonly #target: PullRequestTarget;
  readonly #options: ForgeOptions;
  readonly #style: ApiStyle;
  readonly #octokit: Octokit;
  readonly #writeFetch: typeof fetch;
  #nextWriteAt = 0;

  constructor(target: PullRequestTarget, options: ForgeOptions, style: ApiStyle) {
    this.#target = target;
    this.#options = options;
    this.#style = style;
    this.#writeFetch = createRetryingFetch(options, { repeatable: false });
    const fetch = withOwnNextLink(createRetryingFetch(options, { repeatable: true }));
    this.#octokit = new Octokit({ baseUrl: style.repositoryUrl, log: SILENT, request: { fetch, log: SILENT } });
    this.#octokit.hook.before("request", (request) => {
      request.headers = { ...request.headers, "user-agent": "reticle", ...style.headers };
    });
  }

  get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return this.#read(`GET ${path}`, async () => schema.parse((await this.#octokit.request(`GET ${path}`)).data));
  }

  /** Undefined if the forge answers with one of the `absent` statuses. */
  find<T>(path: string, schema: z.ZodType<T>, absent = [404]): Promise<T | undefined> {
    return this.#unlessAbsent(this.get(path, schema), absent);
  }

  /** The body as it came; undefined for a 404. */
  bytes(path: string, accept: string): Promise<Uint8Array | undefined> {
    const reading = this.#read(`GET ${path}`, async () => {
      const parameters = { headers: { accept }, request: { parseSuccessResponseBody: false } };
      const response = await this.#octokit.request(`GET ${path}`, parameters);
      return new Uint8Array(await new Response(response.data as ReadableStream | null).arrayBuffer());
    });
    return this.#unlessAbsent(reading, [404]);
  }

  /** Every page, or so many, or until the items are enough. */
  async list<T>(path: string, item: z.ZodType<T>, until: number | ((items: T[]) => boolean) = Infinity): Promise<T[]> {
    const pages: T[][] = [];
    for await (const page of this.pages(path, item)) {
      pages.push(page);
      if (typeof until === "number" ? pages.length >= until : until(pages.flat())) break;
    }
    return pages.flat();
  }

  /** As large as can be, unless the path says otherwise. */
  async *pages<T>(path: string, item: z.ZodType<T>): AsyncGenerator<T[]> {
    const size = path.includes("per_page=") ? "" : `${path.includes("?") ? "&" : "?"}${this.#style.largestPage}`;
    const route = `GET ${path}${size}`;
    try {
      let count = 0;
      for await (const { data } of composePaginateRest.iterator(this.#octokit, route)) {
        yield z.array(item).parse(data);
        if (++count >= RUNAWAY_PAGES) throw new Error("the list has no end");
      }
    } catch (error) {
      throw this.#explain(route, error);
    }
  }

  /** A read that travels as a POST, as GraphQL's do. */
  query<T>(url: string, data: object, schema: z.ZodType<T>): Promise<T> {
    const route = `POST ${url}`;
    return this.#read(route, async () => schema.parse((await this.#octokit.request(route, { data })).data));
  }

  /** `judge` reads the reply of a request that succeeded, for APIs that report failure in the body. */
  async write(route: string, data?: object, judge?: (reply: unknown) => Write): Promise<Write> {
    try {
      const waitMs = this.#nextWriteAt - performance.now();
      if (waitMs > 0) await sleeperFor(this.#options)(waitMs);
      this.#nextWriteAt = performance.now() + this.#style.writeGapMs;
      const response = await this.#octokit.request(route, { data, request: { fetch: this.#writeFetch } });
      if (response.status >= 300) throw Object.assign(new Error("redirected"), { response });
      return judge?.(response.data) ?? { outcome: "done" };
    } catch (error) {
      return writeOutcomeOf(describeFailure(error, this.#label(route), this.#target));
    }
  }

  #read<T>(route: string, action: () => Promise<T>): Promise<T> {
    return action().catch((error: unknown) => {
      throw this.#explain(route, error);
    });
  }

  #explain(route: string, error: unknown): ReticleError {
    const { name, urlVariable } = FORGES[this.#target.forge];
    if (this.#options.signal?.aborted)
      return new ReticleError("interrupted", `Interrupted while reading from ${name}.`);
    if (error instanceof z.ZodError) {
      const where = error.issues[0]?.path.join(".") || "its top level";
      const cause = `The reply to ${this.#label(route)} is not what ${name} sends (at ${where}).`;
      return new ReticleError("forge", `${cause} Check ${urlVariable}.`, { cause: error });
    }
    // The client's own error holds the request's headers, so it is not kept as the cause.
    const failure = describeFailure(error, this.#label(route), this.#target);
    return new ReticleError("forge", failure.message, { cause: failure });
  }

  async #unlessAbsent<T>(reading: Promise<T>, absent: number[]): Promise<T | undefined> {
    return reading.catch((error: unknown) => {
      if (wasAnswered(error, absent)) return undefined;
      throw error;
    });
  }

  #label(route: string): string {
    const [method, path = ""] = route.split(" ");
    return `${method} ${new URL(/^https?:/.test(path) ? path : this.#style.repositoryUrl + path).pathname}`;
  }
}

/** For a path or a branch name inside a URL. */
export function encodePath(path: string): string {
  const escape = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  // A bare parenthesis would end a Markdown link.
  return path.split("/").map(encodeURIComponent).join("/").replace(/[()]/g, escape);
}
