import type { FileDiff } from "../../core/change.ts";
import { unlessForgeFails } from "../../core/error.ts";
import type { Revision, SearchQuery, SearchResult, Source } from "../../ports/source.ts";
import { matchesIn } from "../../code/diff/as-text.ts";
import { versionOn } from "../../code/diff/versions.ts";
import { ChangeIndex } from "./change-index.ts";
import type { RemoteFiles } from "./remote-files.ts";
import { headTextFrom, type StandIn } from "./stand-in.ts";

/** Over all the searches of one review. */
const MAX_DOWNLOADS_FOR_SEARCH = 30;
const LINK_MODES = new Set(["120000", "160000"]);

export interface ApiSourceParts {
  remote: RemoteFiles;
  refs: Record<Revision, string>;
  files: FileDiff[];
  /** False if the forge left changed files unnamed: then no file is known to be unchanged. */
  allListed: boolean;
  standIn: StandIn | undefined;
  /** True if the stand-in is the `trusted` commit with the pull request merged in. */
  mergedIntoTrusted: boolean;
}

/** The repository without its commits at hand: from the patches and the checkout where they suffice, else the API. */
export class ApiSource implements Source {
  readonly #parts: ApiSourceParts;
  readonly #change: ChangeIndex;
  readonly #downloadedForSearch = new Set<string>();

  constructor(parts: ApiSourceParts) {
    this.#parts = parts;
    this.#change = new ChangeIndex(parts.files);
  }

  async read(path: string, revision: Revision): Promise<string | undefined> {
    const { remote, refs } = this.#parts;
    if (revision === "head")
      return ((await this.#headAtHand(path)) ?? { text: await remote.read(refs.head, path) }).text;
    if (revision === "base") return this.#readBase(path);
    const merged = await this.#mergedTrusted();
    if (!merged || this.#change.touches(path)) return remote.trusted(refs.trusted).read(path);
    const text = await merged.read(path, "head");
    // A link in the merge may lead to a file that the pull request changed.
    const mayBeLink = text === undefined && (await merged.list("trusted")).includes(path);
    return mayBeLink ? remote.trusted(refs.trusted).read(path) : text;
  }

  async list(revision: Revision): Promise<string[]> {
    const { remote, refs } = this.#parts;
    if (revision === "trusted") {
      const merged = await (await this.#mergedTrusted())?.list("trusted");
      return merged ? this.#change.pathsBefore(merged) : remote.trusted(refs.trusted).list();
    }
    const standIn = this.#usableStandIn();
    const drift = await standIn?.readDrift();
    const paths =
      standIn && drift ? drift.pathsBefore(await standIn.source.list("head")) : await remote.list(refs.head);
    return revision === "head" ? this.#change.pathsAfter(paths) : this.#change.pathsBefore(paths);
  }

  /** The stand-in only names the files worth a look: lines and their numbers come from the head's own text. */
  async search(query: SearchQuery): Promise<SearchResult> {
    const { standIn, allListed } = this.#parts;
    const hints = await standIn?.source.search(query);
    const drift = await standIn?.readDrift();
    const hinted = hints?.matches.map((match) => match.path) ?? [];
    const paths = new Set([...this.#change.byNewPath.keys(), ...hinted, ...(drift?.byOldPath.keys() ?? [])]);

    const result: SearchResult = {
      matches: [],
      complete: allListed && hints?.complete === true && drift !== undefined,
    };
    for (const path of paths) {
      const file = (await this.#headAtHand(path)) ?? (await this.#downloadForSearch(path));
      if (!file) result.complete = false;
      result.matches = result.matches.concat(matchesIn(path, file?.text ?? "", query));
      if (result.matches.length > query.maxMatches) {
        return { matches: result.matches.slice(0, query.maxMatches), complete: false };
      }
    }
    return result;
  }

  async close(): Promise<void> {
    await this.#parts.standIn?.source.close();
  }

  async #headAtHand(path: string): Promise<{ text: string | undefined } | undefined> {
    const own = this.#change.byNewPath.get(path);
    const noText = own ? own.binary || LINK_MODES.has(own.newMode ?? "") : this.#change.touches(path);
    if (noText) return { text: undefined };
    const standIn = this.#usableStandIn();
    const stored = standIn && (await headTextFrom(standIn, path, this.#change));
    if (stored?.text !== undefined || own?.status !== "added" || (stored && standIn.holdsChange)) return stored;
    const text = versionOn("RIGHT", own, "");
    return text === undefined ? undefined : { text };
  }

  async #readBase(path: string): Promise<string | undefined> {
    const { remote, refs, allListed } = this.#parts;
    const own = this.#change.byOldPath.get(path);
    if (!own && this.#change.touches(path)) return undefined;
    if (!own) return allListed ? this.read(path, "head") : remote.read(refs.base, path);
    if ((own.binary && own.status === "deleted") || LINK_MODES.has(own.oldMode ?? "")) return undefined;
    const headText = own.status === "deleted" ? "" : await this.read(own.path, "head");
    return (headText === undefined ? undefined : versionOn("LEFT", own, headText)) ?? remote.read(refs.base, path);
  }

  async #downloadForSearch(path: string): Promise<{ text: string | undefined } | undefined> {
    if (this.#downloadedForSearch.size < MAX_DOWNLOADS_FOR_SEARCH) this.#downloadedForSearch.add(path);
    if (!this.#downloadedForSearch.has(path)) return undefined;
    return this.read(path, "head").then((text) => ({ text }), unlessForgeFails);
  }

  #usableStandIn(): StandIn | undefined {
    const { standIn, allListed } = this.#parts;
    return allListed || standIn?.holdsChange ? standIn : undefined;
  }

  /** The stand-in, if it differs from the trusted commit only in the pull request's own files. */
  async #mergedTrusted(): Promise<Source | undefined> {
    const { standIn, allListed, mergedIntoTrusted } = this.#parts;
    const drift = allListed && mergedIntoTrusted ? await standIn?.readDrift() : undefined;
    if (!drift) return undefined;
    // A merge carries the pull request's edits along into a file that the base branch has renamed.
    const carried = [...drift.byNewPath.values()].some(({ oldPath }) => oldPath && this.#change.touches(oldPath));
    return carried ? undefined : standIn?.source;
  }
}
