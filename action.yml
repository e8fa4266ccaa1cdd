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
  sarif-file:
    description: Where to write the standing findings as SARIF.
  config:
    description: Settings as YAML text, such as an organisation's defaults. The repository's file overrides them.
  reproduce:
    description: If true, proves findings by running tests in a sandbox, with the default branch's reproduce.command.
  allow-untrusted-checkout:
    description: Accepted and ignored.
  # From here to the blank line, scripts/settings-reference.mjs writes the inputs.
  provider:
    description: "Who runs the models: auto, anthropic, openai, google, bedrock, azure, openrouter, gateway, openai-compatible, ollama, embedded, agent, none."
  models:
    description: 'A model id for each role, such as {"review": "…", "verify": "…"}. As JSON.'
  base-url:
    description: "The provider's address."
  headers:
    description: "More headers for each call to the model, by name. As JSON."
  extra-body:
    description: "More fields for the body of each call to the model. As JSON."
  effort:
    description: "How hard the model thinks: none, minimal, low, medium, high, xhigh, max."
  profile:
    description: "chill, or assertive to invite advisory findings too."
  thorough:
    description: "Uses the deep model, and takes a second look."
  language:
    description: "The language of titles, messages and answers."
  max-files:
    description: "How many files to review."
  max-findings:
    description: "How many findings get a comment in one run."
  ranking:
    description: "model asks which findings are worth fixing; severity makes no such call."
  min-likelihood:
    description: "A finding that is less likely than this to be worth fixing is listed as minor."
  confidence-threshold:
    description: "A finding that is less certain than this is dropped."
  suppress-advisory:
    description: "Drops findings of style, maintainability, docs and test."
  min-severity-to-comment:
    description: "On a pull request, findings below this severity go to the summary only."
  fail-on-severity:
    description: "Exit 1 if a finding of this severity or worse stands: critical, high, medium, low, info, none."
  fail-on-skipped:
    description: "Exit 1 if any file is skipped."
  fail-on-incomplete:
    description: "If false, an incomplete review exits 0 and still says so: the switch for a provider's outage."
  max-chunk-tokens:
    description: "How much diff one pass holds, counted as UTF-8 bytes ÷ 4."
  max-chunks:
    description: "The most review passes that are planned."
  review-concurrency:
    description: "How many model calls are in flight at once."
  max-cost-usd:
    description: "The most that one run may spend."
  packing:
    description: "How the change is divided into passes: chunked, single-shot, per-file, retrieval, map-reduce, auto."
  skip-draft:
    description: "Draft pull requests pass unreviewed, unless this is false."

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
