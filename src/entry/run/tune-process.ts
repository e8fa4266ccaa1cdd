import { setFlagsFromString } from "node:v8";

/**
 * For entry points that own their process and end after one review. Optimising a grammar's WebAssembly takes more CPU
 * than all the parsing that it would speed up, and inlining JavaScript more than it saves in so short a run.
 */
export function tuneForOneReview(): void {
  setFlagsFromString("--liftoff-only --no-turbo-inlining");
}
