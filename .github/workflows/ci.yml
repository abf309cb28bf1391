name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      # The runner's own browser. Ubuntu's chromium package is only a snap.
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95.0 --component clippy,rustfmt && rustup default 1.95.0
      - run: .ci/run

  release:
    # Main is what gets released.
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          # Cargo fetches from this clone, as from a git URL.
          fetch-depth: 0
      - run: rustup toolchain install 1.95.0 --component clippy && rustup default 1.95.0
      - run: .ci/release
