# A GitHub workflow that posts the plan of each pull request as a comment, and keeps that comment current.
# Copy it to .github/workflows/ in the repository of your platform.
#
# It needs the secret KUBECONFIG, for an account that may update service configs. That is a
# cluster administrator's right, so let only those push branches who may have it. Forks get no secrets.
name: Plan
on:
  pull_request:
    paths: [platform/**]
concurrency:
  group: plan-${{ github.event.number }}
  cancel-in-progress: true
permissions:
  contents: read
  pull-requests: write
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: 1.26.x, cache: false}
      # Name the version that runs in your cluster.
      - run: go install github.com/wheelhouse-operator/wheelhouse/services/cmd/wheelhouse@latest
      - run: wheelhouse lint -f platform/
      - name: Plan
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          printenv CONTENT > "$RUNNER_TEMP/kubeconfig"
          code=0
          wheelhouse plan --kubeconfig "$RUNNER_TEMP/kubeconfig" -f platform/ -o markdown > comment.md || code=$?
          # 1 is no plan, 2 is changes, and 3 is a refusal.
          [ "$code" != 1 ]
          gh pr comment "$NUMBER" --body-file comment.md --edit-last --create-if-none
          [ "$code" != 3 ]
