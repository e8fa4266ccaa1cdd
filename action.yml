name: reticle
description: Reviews a pull request, and leaves a few proven comments on the exact lines.
branding:
  icon: crosshair
  color: gray-dark

# Only github-token has a default: any other would override the repository's settings file.
inputs:
  github-token:
    description: The token that reads the pull request and writes the comments.
    default: ${{ github.token }}
  provider:
    description: >-
      anthropic, openai, google, bedrock, azure, openrouter, gateway, openai-compatible, ollama, embedded (which
      downloads a small model) or none. By default, the one whose key is set.
  models:
    description: 'Model ids by role, as JSON: {"review": "…", "verify": "…"}.'
  base-url:
    description: The address of the provider's API.
  profile:
    description: chill, or assertive to invite advisory findings too.
  packing:
    description: How the diff is divided. chunked, single-shot, per-file, retrieval, map-reduce or auto.
  thorough:
    description: true uses the deep model, and takes a second look.
  skip-draft:
    description: false reviews drafts too.
  max-files:
    description: The most files that one run reads.
  max-findings:
    description: The most inline comments that one run adds.
  confidence-threshold:
    description: Findings below this confidence, from 0 to 1, are dropped.
  suppress-advisory:
    description: true drops findings about style, maintainability, docs and tests.
  min-severity-to-comment:
    description: Findings below this severity go to the summary only.
  fail-on-severity:
    description: Fail while a finding of this severity or above stands. critical, high, medium, low, info or none.
  fail-on-skipped:
    description: true fails the step when a file was skipped.
  fail-on-incomplete:
    description: false passes a review that did not finish, as in a provider's outage. The summary still says so.
  max-chunk-tokens:
    description: The most tokens of diff in one pass.
  max-chunks:
    description: The most passes in one run.
  review-concurrency:
    description: The most model calls at once.
  max-cost-usd:
    description: The most that one run may cost.
  sarif-file:
    description: Where to write the standing findings as SARIF.
  config:
    description: Settings as YAML text, such as an organisation's defaults. The repository's file overrides them.
  allow-untrusted-checkout:
    description: Accepted and ignored. reticle never runs a pull request's code.

outputs:
  status:
    description: complete, limited, incomplete or not-reviewed.
  findings:
    description: The number of findings that stand on the whole pull request.
  skipped:
    description: The number of files that were skipped.
  cost-usd:
    description: What this run cost. Empty when a model's price is unknown.

# The bundle is only in release commits, which `npm run release` makes.
runs:
  using: node24
  main: dist/action/main.js
