name: Platforms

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
  platform:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, machine: ubuntu-24.04 }
          - { platform: linux-aarch64, machine: ubuntu-24.04-arm }
          - { platform: linux-musl-x86_64, machine: ubuntu-24.04 }
          - { platform: linux-musl-aarch64, machine: ubuntu-24.04-arm }
          - { platform: macos-aarch64, machine: macos-15 }
          - { platform: windows-x86_64, machine: windows-2025 }
    runs-on: ${{ matrix.machine }}
    timeout-minutes: 150
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - run: rustup default 1.95.0
      - if: matrix.platform == 'linux-x86_64'
        uses: mamba-org/setup-micromamba@v2
      - if: matrix.platform == 'linux-x86_64'
        name: Let bubblewrap make a root folder
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'Windows'
        run: choco install sqlite.shell --no-progress
      - name: Build
        run: scripts/build-native --target "$PLATFORM"
      - name: Test
        run: scripts/try-platform "$PLATFORM"
      - if: contains(matrix.platform, 'musl')
        name: Test on Alpine
        run: |
          docker run --rm --volume "$PWD:/checkout" --workdir "/checkout/target/try-$PLATFORM" eclipse-temurin:21-jre-alpine sh -ec '
            apk add libstdc++
            for main in FirstSteps "SqlFiles --defaults --without-gdal"; do
              java -Dsedonaj.root=/checkout -cp "classes:jars/*" io.sedonaj.sqltest.$main
            done'
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ matrix.platform }}
          path: target/platforms

  release:
    needs: platform
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - run: rustup default 1.95.0
      - uses: actions/download-artifact@v4
        with: { pattern: library-*, path: target/platforms, merge-multiple: true }
      - name: Assemble
        run: |
          export SEDONAJ_LIBRARY=$PWD/target/platforms/linux-x86_64/io/sedonaj/lib/linux-x86_64/libsedonaj.so
          mvn --batch-mode package -DskipTests
          while read -r platform _; do ls java/core/target/sedonaj-*-"$platform".jar; done <native/platforms.txt
      - uses: actions/upload-artifact@v4
        with:
          name: jars
          path: |
            java/core/target/*.jar
            java/spark/target/*.jar
