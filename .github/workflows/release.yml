name: Release

# A tag pushes the images and the chart to this repository's registry, and makes a draft release.
# A manual run only builds.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12 # Debian's mirror has arm64's OpenSSL beside amd64's.
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git qemu-user
      - uses: actions/checkout@v4
      - run: scripts/prepare-image
      - name: Run and package each binary
        run: |
          for pair in x86-64:x86_64 arm64:aarch64; do
            build=build-static-${pair%:*}
            version=$("qemu-${pair#*:}" "$build/accelstat" --version)
            version=${version#accelstat }
            if [ "$GITHUB_REF_TYPE" = tag ] && [ "$GITHUB_REF_NAME" != "v$version" ]; then
              echo "The tag is $GITHUB_REF_NAME, but CMakeLists.txt says $version."
              exit 1
            fi
            mkdir -p dist
            DESTDIR=$PWD/$build/stage cmake --install "$build"
            tar -czf "dist/accelstat-$version-linux-${pair%:*}.tar.gz" -C "$build/stage/usr/local" bin lib share
          done
      - uses: actions/upload-artifact@v4
        with:
          name: dist-linux
          path: dist
      - uses: actions/upload-artifact@v4
        with:
          name: image-context
          path: build-image

  # The .deb is linked dynamically, so that it can load a vendor's library.
  deb:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git
      - uses: actions/checkout@v4
      - run: scripts/build-deb
      - uses: actions/upload-artifact@v4
        with:
          name: dist-deb-${{ runner.arch }}
          path: build/*.deb

  # The image that can load a vendor's library. The other one holds the static binaries from above.
  glibc:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: |
          buildah bud --target glibc --tag accelstat .
          podman run --rm --pull=never localhost/accelstat --version
          buildah push accelstat "oci-archive:glibc-${RUNNER_ARCH,,}.tar"
      - uses: actions/upload-artifact@v4
        with:
          name: image-glibc-${{ runner.arch }}
          path: glibc-*.tar

  image:
    needs: [linux, glibc]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: image-*
          merge-multiple: true
      - run: |
          buildah bud --platform linux/amd64,linux/arm64 --manifest accelstat .
          version=$(podman run --rm --pull=never localhost/accelstat --version)
          mkdir dist
          buildah manifest push --all accelstat "oci-archive:dist/${version/ /-}-image.tar"
          buildah manifest create glibc
          for archive in glibc-*.tar; do buildah manifest add glibc "oci-archive:$archive"; done
          buildah manifest push --all glibc "oci-archive:dist/${version/ /-}-image-glibc.tar"
      - uses: actions/upload-artifact@v4
        with:
          name: dist-image
          path: dist

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test -DOPENSSL_USE_STATIC_LIBS=ON
      - name: Check that the binary needs only system libraries, and package it
        run: |
          if otool -L build/accelstat | tail -n +2 | grep -vE '/usr/lib/|/System/'; then exit 1; fi
          version=$(build/accelstat --version)
          DESTDIR=$PWD/stage cmake --install build
          mkdir dist
          tar -czf "dist/${version/ /-}-macos-arm64.tar.gz" -C stage/usr/local bin share
      - uses: actions/upload-artifact@v4
        with:
          name: dist-macos
          path: dist

  homebrew:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: |
          git checkout -B main # The branch that the formula builds.
          brew tap local/accelstat "$PWD"
          brew install --HEAD local/accelstat/accelstat
          brew test --HEAD local/accelstat/accelstat

  release:
    if: github.ref_type == 'tag'
    needs: [linux, deb, image, macos, homebrew]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - name: Push the images and the chart
        run: |
          skopeo login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          scripts/publish "ghcr.io/$GITHUB_REPOSITORY" dist
        env:
          TOKEN: ${{ github.token }}
      - run: |
          sha256sum accelstat* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --notes-file notes.md --generate-notes \
            accelstat* SHA256SUMS
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
