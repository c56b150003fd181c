# For .github/workflows/. It needs a runner with the label `gpu`, a driver, a toolkit, and `lockstep` on the PATH.
name: GPU conformance

# No pull requests: a stranger's would run on your own machine.
on:
  push:
    branches: [main]
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: A target whose losses are in order, or * for all that the last job showed

permissions:
  contents: read

concurrency: lockstep

jobs:
  conformance:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 120
    steps:
      # Each job's site is the next one's baseline, and carries what has been lost. It stays on the runner, whose
      # cards it knows: GitHub's cache would forget it after an idle week.
      - name: Clear what an earlier job left
        run: |
          rm -rf results site
          mkdir results
          echo "KEPT=$HOME/lockstep-sites/$GITHUB_REPOSITORY" >>"$GITHUB_ENV"

      - name: Accept losses
        if: ${{ inputs.accept }}
        env:
          ACCEPT: ${{ inputs.accept }}
        run: lockstep accept "$KEPT" "$ACCEPT" --why "asked for by $GITHUB_ACTOR"

      # Any failure fails the job, until it is mended or expected.
      - name: Run on every card
        run: lockstep run --device all --require-gpu --seed "$GITHUB_RUN_NUMBER" --out results

      - name: Compare
        if: ${{ !cancelled() }}
        run: |
          if [ -d "$KEPT" ]; then set -- --baseline "$KEPT"; fi
          rm -f "$KEPT/summary.md"
          status=0
          lockstep report results "$@" --out "$KEPT" || status=$?
          cat "$KEPT/summary.md" >>"$GITHUB_STEP_SUMMARY"
          cp -r "$KEPT" site
          exit "$status"

      - name: Keep the site
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: lockstep-site
          path: site
