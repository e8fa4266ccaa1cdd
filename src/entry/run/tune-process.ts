import { setFlagsFromString } from "node:v8";

const FLAGS = [
  // Optimising a grammar's WebAssembly takes more CPU than all the parsing that it would speed up.
  "--liftoff-only",
  // So does inlining JavaScript, in so short a run.
  "--no-turbo-inlining",
  // By default the heap may grow to four times what is in use.
  "--heap-growing-percent=50",
];

/** For entry points that own their process and end after one review. */
export function tuneForOneReview(): void {
  setFlagsFromString(FLAGS.join(" "));
}
