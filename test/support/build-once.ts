import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle, PACKAGE_ENTRIES } from "../../scripts/bundle.mjs";

/** Builds the bundle as it ships, away from node_modules so that a missing part shows. */
export default async function buildOnce(project) {
  const outdir = mkdtempSync(join(tmpdir(), "reticle-build-"));
  await bundle({ entryPoints: PACKAGE_ENTRIES, outdir });
  project.provide("builtCommand", join(outdir, "cli.js"));
  return () => rmSync(outdir, { recursive: true, force: true });
}
