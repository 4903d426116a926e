# Tests every change on Linux and macOS. A tag such as v1.2.3 also gets a release, with the bundles and the formula.
name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

env:
  RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow user namespaces, which views and sealed tests need
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: make setup smoke bundle
      - name: Try the bundle's programs
        run: |
          unzip -q dist/*.zip -d "$RUNNER_TEMP/bundle"
          UCX_BIN=$RUNNER_TEMP/bundle/bin UCX_WORKSPACE=auto tests/sealed --or-online tests/smoke
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/

  # Debian 12 has the oldest glibc among the systems whose libgit2 is new enough.
  linux-bundle:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: debian:12
    timeout-minutes: 30
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make setup bundle deb
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/

  release:
    if: github.ref_type == 'tag'
    needs: [linux, macos, linux-bundle]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: make formula
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
