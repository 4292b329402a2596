# A tag such as v0.2.0 publishes that release. A run by hand only builds it.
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

jobs:
  build:
    strategy:
      matrix:
        include:
          # Zig links against glibc 2.17, so that the binary also runs on old systems.
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            options: --zig --compatibility manylinux2014
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            options: --zig --compatibility manylinux2014
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: aarch64-apple-darwin
            runner: macos-15
          - target: x86_64-pc-windows-msvc
            runner: windows-2025
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      # The Windows binary needs no Visual C++ runtime, and its build no assembler.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the tools
        run: |
          rustup toolchain install 1.95.0 --profile minimal --no-self-update
          rustup default 1.95.0
          pip install maturin==1.17.2 ziglang==0.15.2
      - name: Build the binary and the wheel
        run: maturin build --profile dist --target "$TARGET" --out dist ${{ matrix.options }}
      - name: Pack the archive
        run: |
          mkdir archive
          cp LICENSE README.md CHANGELOG.md archive
          cd archive
          if [[ $TARGET == *windows* ]]; then
            cp "../target/$TARGET/dist/terraform-doctor.exe" .
            7z a "../dist/terraform-doctor-$TARGET.zip" ./*
          else
            cp "../target/$TARGET/dist/terraform-doctor" .
            tar -czf "../dist/terraform-doctor-$TARGET.tar.gz" -- *
          fi
      - name: Repair the example with the wheel
        run: |
          pip install --no-index --find-links dist terraform-doctor
          terraform-doctor fix --yes testdata/example
      - name: Compare the version with the tag
        if: github.ref_type == 'tag'
        run: test "$(terraform-doctor --version)" = "terraform-doctor ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  github:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Write the checksums
        working-directory: dist
        run: sha256sum terraform* > SHA256SUMS
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "CHANGELOG.md lists the changes."

  pypi:
    needs: github
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Keep only the wheels
        run: rm dist/*.tar.gz dist/*.zip
      - uses: pypa/gh-action-pypi-publish@release/v1
