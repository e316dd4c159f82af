# Tests and builds everything that is released. A tag such as v0.2.0 also drafts the release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  check:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          apt-get update -qq && apt-get install -y -qq python3-venv
          rustup component add clippy rustfmt
          git config --global --add safe.directory "$PWD"
      - run: .ci/run

  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - run: cargo run --locked --manifest-path app/web/Cargo.toml
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: target/web/fluxline.html
          if-no-files-found: error

  program:
    needs: page
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: page
          path: target/web
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --workspace --locked

      - name: Build the archive
        if: runner.os == 'Linux'
        run: .ci/release-archive

      - name: Build the program
        if: runner.os == 'macOS'
        run: cargo build --release --locked -p fluxline

      - name: Build the program with its icon
        if: runner.os == 'Windows'
        run: |
          pip install pillow
          python -c "from PIL import Image; Image.open('assets/icon.png').save('target/icon.ico')"
          echo '1 ICON "icon.ico"' >target/icon.rc
          llvm-rc -no-preprocess target/icon.rc
          cargo rustc --release --locked -p fluxline --bin fluxline -- -Clink-arg=target/icon.res

      - name: Make the app bundle or the installer
        if: runner.os != 'Linux'
        run: |
          cargo install --locked cargo-packager@0.11.8
          cargo packager --release --formats ${{ runner.os == 'macOS' && 'dmg' || 'nsis' }}

      - run: cp target/web/fluxline.html app/python/fluxline/
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
          args: --release --manifest-path app/python/Cargo.toml --out wheels

      - name: Draw a figure and a page with the wheel
        run: |
          pip install wheels/*.whl
          fluxline render dipole -o "$RUNNER_TEMP/dipole.png"
          fluxline render lesson-images -o "$RUNNER_TEMP/lesson.html"
          mv wheels/*.whl target/dist

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.dmg
            target/dist/*.exe
            target/dist/*.whl
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [check, program]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "Fluxline $GITHUB_REF_NAME" ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
