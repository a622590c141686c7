# A tag drafts a release. Publishing it, the crates and the wheels is left to a person.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  licences:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check licenses bans sources

  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install maturin
      - if: runner.os == 'Linux'
        run: pip install cargo-zigbuild ziglang
      - name: Build the archive
        run: scripts/package "$TARGET"
      - name: Build the wheel
        run: maturin build --release --target "$TARGET" --out target/dist ${{ runner.os == 'Linux' && '--zig --compatibility manylinux2014' || '' }}
      - name: Hand off the sample with each
        run: |
          pip install target/dist/*.whl
          cd "target/dist/noloss-$TARGET"
          test "$(./noloss --version)" = "noloss ${GITHUB_REF_NAME#v}"
          for program in ./noloss noloss; do
            "$program" handoff --from samples/claude-at-its-limit.jsonl --to codex --no-launch
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/dist/*.tar.gz*
            target/dist/*.whl

  draft:
    needs: [licences, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          sed "s|@DOWNLOAD_URL@|$url|" scripts/install.sh > dist/install.sh
          awk '/^## /{ section++; next } section == 1' CHANGELOG.md > notes.md
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md dist/*
