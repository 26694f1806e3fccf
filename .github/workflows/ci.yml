name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

env:
  RUST_VERSION: '1.95'

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup default "$RUST_VERSION"
      - run: .ci/run

  linux:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, image: 'node:22-bookworm' }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: 'node:22-bookworm' }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: 'node:22-alpine' }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: 'node:22-alpine' }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      # The image fixes the kind of libc that the addon needs. It is no job container, since actions do not run
      # in Alpine on ARM.
      - run: >
          docker run --rm -e CI -e RUST_VERSION -v "$PWD:/src" -v "$MAMBA_EXE:/usr/local/bin/micromamba" -w /src
          "$IMAGE" sh .github/test-in-container.sh
        env:
          IMAGE: ${{ matrix.image }}
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: gpurs-node.node
          if-no-files-found: error

  desktop:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64-msvc, runner: windows-2025, rustflags: '-C target-feature=+crt-static' }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup default "$RUST_VERSION"
      # There is no EGL and no Redis here, and with CI set the tests that need them fail.
      - run: env -u CI npm test
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: gpurs-node.node
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [check, linux, desktop]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: The tag must be the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./package.json').version")"
      - uses: actions/download-artifact@v6
        with:
          path: ${{ runner.temp }}/addons
      - run: node scripts/stage-release.js "$RUNNER_TEMP/addons" "$RUNNER_TEMP/release"
      - name: Publish the addons, then the package that depends on them
        working-directory: ${{ runner.temp }}/release
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for name in @gpurs-node/* gpurs-node; do
            # A second try goes on where the first stopped.
            if [ -z "$(npm view "$name@${GITHUB_REF_NAME#v}" version 2>/dev/null)" ]; then
              npm publish "./$name"
            fi
          done
