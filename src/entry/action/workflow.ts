import { VERSION } from "../../core/version.ts";

const UNKNOWN_PLACE = `# Replace OWNER with the account that holds your copy of reticle and its release tag.
      - uses: OWNER/reticle`;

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
  issues: read
  pull-requests: write
  statuses: write

jobs:
  review:
    # reticle's own comments name its commands too.
    if: >-
      !github.event.comment ||
      (contains(github.event.comment.body, 'reticle') && !startsWith(github.event.comment.body, '<!-- reticle:'))
    runs-on: ubuntu-latest
    # A newer run cancels the one that waits in its group, so each comment has a group of its own.
    concurrency:
      group: reticle-\${{ github.event.pull_request.number || github.ref }}-\${{ github.event.comment.id }}
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v6
      ${UNKNOWN_PLACE}@v${VERSION}
        env:
          ANTHROPIC_API_KEY: \${{ secrets.ANTHROPIC_API_KEY }}
`;

export function workflowUsing(repository: string): string {
  return WORKFLOW_TEXT.replace(UNKNOWN_PLACE, `- uses: ${repository}`);
}
