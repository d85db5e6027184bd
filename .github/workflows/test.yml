name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the last release is built from the history
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod

      # Agent programs are run only in namespaces, so macOS skips their tests.
      - if: runner.os == 'Linux'
        uses: actions/setup-node@v4
        with:
          node-version: 22
      - if: runner.os == 'Linux'
        name: Install what the tests need, and allow user namespaces
        run: |
          .ci/install
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'macOS'
        name: Install tmux
        run: brew install tmux

      - run: make apidiff
      - run: make test TESTFLAGS=-race STRICT=${{ runner.os == 'Linux' && '1' || '0' }}

      # Only here does a real launchd run the services, so a failed test does not skip it.
      - if: runner.os == 'macOS' && !cancelled()
        name: Install the services, and try them live
        run: |
          make install
          export PATH="$HOME/.local/bin:$PATH"
          mkdir "$RUNNER_TEMP/agent" && cd "$RUNNER_TEMP/agent"
          heartbeat add ci -- heartbeat tick ci
          echo 'on_alert = ["tee", "-a", "alerts"]' >>~/.heartbeat/agents/ci.toml
          (umask 077; printf 'notify = []\nkeep_awake = true\n' >~/.heartbeat/config.toml)
          trap 'tail -n 50 ~/.heartbeat/logs/*.log; watchdog uninstall' EXIT
          watchdog install
          watchdog doctor --live
          grep '"kind":"test"' alerts
          pmset -g assertions | grep caffeinate

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          install-only: true
      - run: sudo apt-get update -qq && sudo apt-get install -qq -y libarchive-tools
      - run: make dist test-install STRICT=1
