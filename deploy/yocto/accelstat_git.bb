SUMMARY = "Prometheus exporter and monitor for GPUs and NPUs"
LICENSE = "Apache-2.0 & MIT & BSD-3-Clause & Zlib"
LIC_FILES_CHKSUM = "file://LICENSE;md5=3b83ef96387f14655fc854ddc3c6bd57"

# Builds a checkout on the build host: see docs/mediatek.md. The libraries' archives come from its
# .deps folder, because BitBake allows no download during do_configure.
inherit cmake externalsrc

DEPENDS = "openssl"

EXTERNALSRC = "${ACCELSTAT_CHECKOUT}"
EXTERNALSRC_SYMLINKS = ""

# The cmake class disables FetchContent, but this build uses it only to unpack local archives.
EXTRA_OECMAKE = "-DFETCHCONTENT_FULLY_DISCONNECTED=OFF"
OECMAKE_TARGET_COMPILE = "accelstat"

# CMake would also install completions, a unit and a Python script, which a board does not need.
do_install() {
    install -D -m 0755 ${B}/accelstat ${D}${bindir}/accelstat
}
