// Imports point one way: entry points → wiring → adapters and pipelines → stages → core.
const ENTRY_POINTS = "cli|action|service|bench";
const WIRING = "run";
const ADAPTERS = "model|git|forge|net";
const PIPELINES = "review|pull-request";
const STAGES = "diff|triage|pack|syntax|context|secrets|find|verify|checks|filter|report|config";

const under = (...layers) => `^src/(${layers.join("|")})/`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    forbid("no-cycles", {}, { circular: true }),
    forbid("no-unresolved", {}, { couldNotResolve: true }),
    forbid("no-test-code-in-source", { path: "^src/" }, { path: "^test/" }),
    forbid("nothing-imports-the-library-entry", {}, { path: "^src/index\\.ts$" }),
    forbid("core-stands-alone", { path: under("core") }, { path: "^src/", pathNot: under("core") }),
    forbid("stages-use-ports", { path: under(STAGES) }, { path: under(ENTRY_POINTS, WIRING, ADAPTERS, PIPELINES) }),
    forbid("pipelines-use-ports", { path: under(PIPELINES) }, { path: under(ENTRY_POINTS, WIRING, ADAPTERS) }),
    forbid("adapters-know-no-pipeline", { path: under(ADAPTERS) }, { path: under(ENTRY_POINTS, WIRING, PIPELINES) }),
    forbid("wiring-knows-no-entry-point", { path: under(WIRING) }, { path: under(ENTRY_POINTS) }),
    forbid("only-the-cli-starts-others", { path: under("action|service|bench") }, { path: under("cli") }),
    forbid("the-action-stays-small", { path: under("action") }, { path: under("service|bench") }),
    forbid(
      "only-adapters-do-io",
      { path: under("core", STAGES, PIPELINES) },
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
