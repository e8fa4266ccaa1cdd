/** A finished review with one finding, for tests of what is made of it. */
export function sampleReview(fields = {}): any {
  return {
    version: 1,
    status: "complete",
    change: { base: "a".repeat(40), head: "b".repeat(40), since: null, label: "main to the working tree" },
    summary: "Greets users by name.",
    findings: [sampleFinding()],
    dropped: [],
    files: [sampleFile("src/greet.ts")],
    passes: [{ files: ["src/greet.ts"], tokens: 812, oversized: false }],
    packing: "chunked",
    models: { provider: "openai-compatible", review: "finder", verify: "verifier" },
    usage: { calls: 2, inputTokens: 5200, cachedInputTokens: 1024, outputTokens: 310, costUsd: null },
    gate: { failures: [], failOnSeverity: "none", exitCode: 0 },
    warnings: [],
    ...fields,
  };
}

export function sampleFinding(fields = {}): any {
  return {
    id: "0123456789ab",
    origin: "model",
    state: "new",
    ruleId: "correctness/null-dereference",
    title: "Unknown users crash the greeting",
    message: "`loadUser` returns null for an unknown id, so reading `name` throws. Check it first.",
    path: "src/greet.ts",
    side: "RIGHT",
    startLine: 9,
    endLine: 10,
    severity: "high",
    category: "correctness",
    confidence: 0.9,
    suggestion: "  const user = loadUser(id);\n  return user?.name;",
    evidence: [{ path: "src/users.ts", startLine: 3, endLine: 3, snippet: "  return users.get(id) ?? null;" }],
    snippet: "  const user = loadUser(id);\n  return user.name;",
    inDiff: true,
    proof: "confirmed",
    ...fields,
  };
}

export function sampleFile(path, fields = {}): any {
  const lines = { additions: 2, deletions: 1, addedRanges: [[9, 10]] };
  return { path, status: "modified", binary: false, ...lines, outcome: "reviewed", reason: null, ...fields };
}
