import { ReticleError } from "../../../core/error.ts";
import type { Connection, ConnectOptions } from "../endpoint.ts";
import { createEmbeddedEndpoint } from "./endpoint.ts";
import { NoModel, provision } from "./provision.ts";

/** Undefined, after a note that says why, when the model is not on disk and its download is declined or impossible. */
export async function connectEmbedded(options: ConnectOptions): Promise<Connection | undefined> {
  try {
    const provisions = await provision(options);
    const { profiles, warnings } = provisions;
    return { endpoint: createEmbeddedEndpoint(provisions, options), profiles, warnings };
  } catch (error) {
    if (options.signal?.aborted) {
      throw new ReticleError("interrupted", "The download was interrupted. The next run takes it up again.");
    }
    if (!(error instanceof NoModel)) throw error;
    options.onProgress?.({ kind: "note", message: error.message });
    return undefined;
  }
}
