import { expect, test } from "vitest";
import { runCommand } from "./support/command.ts";
import { NO_FINDINGS } from "./support/model-server.ts";
import { anthropic } from "./support/providers/anthropic.ts";
import { bedrock } from "./support/providers/bedrock.ts";
import { azure } from "./support/providers/chat.ts";
import { gateway } from "./support/providers/gateway.ts";
import { google } from "./support/providers/google.ts";
import { KEY, startProvider } from "./support/providers/server.ts";
import { cleanEnvironment, createRepository } from "./support/repository.ts";

// The SDKs and the proxy client are loaded on demand, so only running them shows that they survive bundling.
test.each([
  ["anthropic", anthropic, "ANTHROPIC_API_KEY"],
  ["azure", azure, "AZURE_API_KEY"],
  ["bedrock", bedrock, "AWS_BEARER_TOKEN_BEDROCK"],
  ["gateway", gateway, "AI_GATEWAY_API_KEY"],
  ["google", google, "GEMINI_API_KEY"],
])("the built command reviews with %s through a proxy", async (provider, protocol, variable) => {
  const repository = createRepository({ "a.txt": "one\n" });
  repository.write({ "a.txt": "two\n" });
  // The fake is its own proxy: a forwarded request names a whole address, and a direct one is refused.
  const read = (request) => protocol.read({ ...request, path: request.path.replace(new URL(request.path).origin, "") });
  const { baseURL, calls } = await startProvider({ ...protocol, read }, [{ text: JSON.stringify(NO_FINDINGS) }]);

  const env = cleanEnvironment({ [variable]: KEY, HTTP_PROXY: new URL(baseURL).origin });
  const flags = ["--provider", provider, "--base-url", baseURL, "--model", "any", "--format", "json"];
  const { stdout } = await runCommand(["review", ...flags], { cwd: repository.root, env });
  expect(JSON.parse(stdout)).toMatchObject({ status: "complete", usage: { calls: 1, cachedInputTokens: 2000 } });
  expect(calls).toHaveLength(1);
});
