// Feeds damaged input to the diff parser, the reply reader and the decoder of a pull request's state, one at a time.
//   npm run fuzz -- [diff|reply|state]... [--seconds 180] [--seed 1]
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

// Node 20 cannot run TypeScript.
const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL("./fuzz.ts", import.meta.url))],
  bundle: true,
  format: "esm",
  platform: "node",
  write: false,
});
await import(`data:text/javascript,${encodeURIComponent(`${outputFiles[0].text}\n//# sourceURL=fuzz.js`)}`);
