# A GitHub workflow that posts the plan of each pull request as a comment, and keeps that comment current.
# Copy it to .github/workflows/ in the repository of your platform, and set SOURCE to the name of its Source.
#
# It needs the secret KUBECONFIG, for an account that may list wheelhouse's kinds and update service configs.
# That is a cluster administrator's right, so let only those push branches who may have it. Forks get no secrets.
# It needs no key for SOPS files.
name: Plan
on: pull_request
concurrency:
  group: plan-${{ github.event.number }}
  cancel-in-progress: true
permissions:
  contents: read
  pull-requests: write
jobs:
  plan:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      # This is the pull request merged into its base, which is the commit that the Source would get.
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: 1.26.x, cache: false}
      # Name the version that runs in your cluster.
      - run: go install github.com/wheelhouse-operator/wheelhouse/services/cmd/wheelhouse@latest
      - name: Plan
        env:
          SOURCE: platform
          CONTENT: ${{ secrets.KUBECONFIG }}
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          printenv CONTENT > "$RUNNER_TEMP/kubeconfig"
          code=0
          wheelhouse plan --kubeconfig "$RUNNER_TEMP/kubeconfig" -f . --source "$SOURCE" --commit "$GITHUB_SHA" -o markdown > comment.md || code=$?
          # 0 is no change, 2 is changes, and 3 is a refusal. Any other code leaves no plan, and an earlier one must not stand.
          case "$code" in 0 | 2 | 3) ;; *) echo "No plan could be made of $GITHUB_SHA. The log of the workflow says why." > comment.md ;; esac
          gh pr comment "$NUMBER" --body-file comment.md --edit-last --create-if-none
          [ "$code" = 0 ] || [ "$code" = 2 ]
