import manifest from "../../package.json" with { type: "json" };

/** The bundler inlines it, so nothing is read at run time. */
export const VERSION: string = manifest.version;
