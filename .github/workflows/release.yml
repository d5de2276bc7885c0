name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: scripts/release check "$GITHUB_REF_NAME"

  test:
    needs: version
    uses: ./.github/workflows/test.yml

  engine:
    needs: version
    strategy: &each-platform
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: scripts/build/engine ${{ matrix.target }} engines
      - uses: actions/upload-artifact@v5
        with:
          name: engine-${{ matrix.target }}
          path: engines
          if-no-files-found: error

  package:
    needs: engine
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v6
        with:
          pattern: engine-*
          merge-multiple: true
          path: engines
      - run: scripts/package --engines engines
      - uses: actions/upload-artifact@v5
        with:
          name: archive
          path: dist/keyfence-*.zip*
          if-no-files-found: error

  try:
    needs: package
    strategy: *each-platform
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v6
        with:
          name: archive
          path: dist
      - run: scripts/release try

  publish:
    needs: [test, try]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: archive
          path: dist
      - uses: actions/attest-build-provenance@v3
        with:
          subject-path: dist/keyfence-*.zip
      - run: scripts/release branch && scripts/release publish
        env:
          GH_TOKEN: ${{ github.token }}
