import { describeCredentials } from "./credentials.ts";
import type { ChosenModels, ProfileOptions } from "./endpoint.ts";
import { PROVIDER_TABLE } from "./providers.ts";

/** The models that a review would use. It needs no network, and no key if the provider is named. */
export function chooseModels(options: ProfileOptions): Promise<ChosenModels> {
  return PROVIDER_TABLE[describeCredentials(options.settings, options.env).provider].profiles(options);
}
