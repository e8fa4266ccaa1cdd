// Imports point one way, down this list. Adapters stand beside it: only `entry` may open one.
const LAYERS = ["entry", "stats", "pull-request", "review", "report", "findings", "code", "core|ports|settings"];

const under = (...folders) => `^src/(${folders.join("|")})/`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    forbid("no-cycles", {}, { circular: true }),
    forbid("no-unresolved", {}, { couldNotResolve: true }),
    forbid("no-test-code-in-source", { path: "^src/" }, { path: "^test/" }),
    forbid("nothing-imports-the-library-entry", {}, { path: "^src/index\\.ts$" }),
    ...LAYERS.slice(1).map((layer, index) =>
      forbid("imports-point-down", { path: under(layer) }, { path: under("adapters", ...LAYERS.slice(0, index + 1)) }),
    ),
    forbid("adapters-know-no-review", { path: under("adapters") }, { path: under(...LAYERS.slice(0, 6)) }),
    forbid("wiring-knows-no-entry-point", { path: under("entry/run") }, { path: "^src/entry/(?!run/)" }),
    forbid("only-the-cli-starts-others", { path: "^src/entry/(?!cli/)" }, { path: under("entry/cli") }),
    forbid("the-action-stays-small", { path: under("entry/action") }, { path: under("entry/(service|bench|mcp)") }),
    forbid(
      "only-adapters-do-io",
      { path: under(...LAYERS.slice(1)) },
      { path: "^(node:)?(child_process|fs|fs/promises|http|https|net)$" },
    ),
  ],
  options: {
    exclude: "\\.test\\.ts$",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default", "types"] },
  },
};
