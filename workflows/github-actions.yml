# Copy this to .github/workflows/, and nightly.toml to workflows/, in the repository that you profile.
# Set the repository variable PIPELINE_SOURCE to where pip gets pipeline: a git+https:// URL, or a path.
name: Nightly performance

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-performance

jobs:
  check:
    # The machine with the NPUs. The store in its home folder is the history.
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4

      - name: Install pipeline
        env:
          SOURCE: ${{ vars.PIPELINE_SOURCE }}
        run: |
          python3 -m venv "$RUNNER_TEMP/pipeline"
          "$RUNNER_TEMP/pipeline/bin/pip" install "${SOURCE:?Set the variable PIPELINE_SOURCE}"

      - name: Profile
        # Put your own benchmark here.
        run: msprof --output="workflows/captures/$(date -u +%F)" ./benchmark.sh

      - name: Check
        run: |
          "$RUNNER_TEMP/pipeline/bin/pipeline" run workflows/nightly.toml --store "$HOME/trace-store"

      - name: Show the verdict
        if: ${{ !cancelled() }}
        run: cat workflows/reports/*/check.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: performance-reports
          path: workflows/reports
