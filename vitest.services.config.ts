import { defineConfig } from "vitest/config";

// Tests against real servers, which `.ci/install-services` provides.
export default defineConfig({
  test: {
    include: ["test/services/**/*.test.ts"],
    fileParallelism: false,
    globalSetup: "test/support/build-once.ts",
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
