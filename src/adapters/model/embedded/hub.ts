import { posix } from "node:path";
import * as z from "zod";
import type { Environment } from "../../../settings/settings.ts";
import { createFetch } from "../../net/fetch.ts";
import type { HubReference } from "./reference.ts";

const LISTING_TIMEOUT_MS = 30_000;
const SPLIT_FILE = /-\d{5}-of-\d{5}\.gguf$/i;

const Listing = z.array(z.object({ path: z.string(), lfs: z.object({ oid: z.string(), size: z.number() }).nullish() }));

export interface RemoteFile {
  bytes: number;
  sha256: string;
  /** Requests the file from this offset on. */
  request(offset: number, signal: AbortSignal): Promise<Response>;
}

/** Finds a model's file, size and checksum on Hugging Face, or on the mirror that `HF_ENDPOINT` names. */
export async function findOnHub(reference: HubReference, env: Environment, signal?: AbortSignal): Promise<RemoteFile> {
  const hub = (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const token = env.HF_TOKEN?.trim();
  if (token && !/^[!-~]+$/.test(token)) throw new Error("HF_TOKEN holds characters that no token has");
  // The hub redirects downloads to a storage host, and our fetch lets no token follow.
  const headers = { "accept-encoding": "identity", ...(token && { authorization: `Bearer ${token}` }) };
  const send = createFetch(env);

  const timeout = AbortSignal.timeout(LISTING_TIMEOUT_MS);
  const response = await send(`${hub}/api/models/${reference.repository}/tree/main?recursive=true`, {
    headers,
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  });
  if (!response.ok) throw await refusal(response);
  const listing = Listing.safeParse(await response.json().catch(() => undefined));
  if (!listing.success) throw new Error("the hub's answer is not a list of files; check HF_ENDPOINT");

  const { path, lfs } = pickFile(listing.data, reference);
  if (!lfs || !/^[0-9a-f]{64}$/.test(lfs.oid))
    throw new Error("the hub gives no checksum; a gated model needs HF_TOKEN");
  const url = `${hub}/${reference.repository}/resolve/main/${path.split("/").map(encodeURIComponent).join("/")}`;
  return {
    bytes: lfs.size,
    sha256: lfs.oid,
    request: (offset, requestSignal) =>
      send(url, { headers: { ...headers, ...(offset > 0 && { range: `bytes=${offset}-` }) }, signal: requestSignal }),
  };
}

export async function refusal(response: Response): Promise<Error> {
  await response.body?.cancel();
  const hint = [401, 403, 404].includes(response.status) ? " (misnamed, blocked, or in need of HF_TOKEN)" : "";
  return new Error(`the hub answered ${response.status}${hint}`);
}

function pickFile<File extends { path: string }>(files: File[], reference: HubReference): File {
  const matches = files.filter(({ path }) =>
    "file" in reference ? path === reference.file : hasQuantisation(path, reference.quantisation),
  );
  // "model-Q4_K_M" and "model-UD-Q4_K_M" both match; the shorter is the plain one.
  const [whole] = matches.filter(({ path }) => !SPLIT_FILE.test(path)).sort((a, b) => a.path.length - b.path.length);
  if (whole) return whole;
  if (matches.length > 0) throw new Error("it comes in several files; download them and name the first one's path");
  const wanted = "file" in reference ? reference.file : `GGUF file in ${reference.quantisation}`;
  throw new Error(`the repository has no ${wanted}`);
}

function hasQuantisation(path: string, quantisation: string): boolean {
  const name = posix.basename(path).replace(SPLIT_FILE, ".gguf").toUpperCase();
  // An "mmproj" file is a model's image encoder, quantised alike.
  return !name.includes("MMPROJ") && ["-", ".", "_"].some((mark) => name.endsWith(`${mark}${quantisation}.GGUF`));
}
