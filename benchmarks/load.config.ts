import { defineConfig } from "vitest/config";

// The benchmark borrows the tests' servers, which live as long as a test does.
export default defineConfig({
  test: {
    include: ["benchmarks/load.ts"],
    globalSetup: "test/support/build-once.ts",
    testTimeout: 900_000,
    disableConsoleIntercept: true,
  },
});
