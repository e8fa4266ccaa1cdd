import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    exclude: ["test/services/**"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
