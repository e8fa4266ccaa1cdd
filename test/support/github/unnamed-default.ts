/** Makes the fake answer as a relay that never names the default branch. */
export function hideDefaultBranch(github, pull, base) {
  const baseSha = github.repository.branches[base];
  const body = { state: "open", head: { ref: "change", sha: pull.head }, base: { ref: base, sha: baseSha } };
  github.inject({ at: /GET .*\/pulls\/\d+$/, status: 200, body, times: Infinity });
  github.inject({ at: /GET \/repos\/[^/]+\/[^/]+$/, status: 404, times: Infinity });
}
