const ACTION_ADDRESS = "OWNER/reticle@v0.1.0";

/** The workflow that `reticle init` writes, and that the manual shows. */
export const WORKFLOW_TEXT = `name: reticle
on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, edited]
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]
  merge_group:

permissions:
  contents: read # "write" lets reticle resolve the threads of fixed findings
  pull-requests: write
  statuses: write

jobs:
  review:
    if: \${{ !github.event.comment || contains(github.event.comment.body, '/reticle') }}
    runs-on: ubuntu-latest
    # On the job, so that a comment which is no command cannot displace a waiting review.
    concurrency:
      group: reticle-\${{ github.event.pull_request.number || github.event.issue.number || github.ref }}
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v6
      # Replace OWNER with the account that holds your copy of reticle and its release tag.
      - uses: ${ACTION_ADDRESS}
        env:
          ANTHROPIC_API_KEY: \${{ secrets.ANTHROPIC_API_KEY }}
`;
