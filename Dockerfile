# Builds an image from source. The host needs only Docker, Podman or Buildah.
#
#   docker build -t accelstat .                        a static binary, and nothing else
#   docker build -t accelstat:glibc --target glibc .   can load a vendor's library, such as NVML
#
# Only syntax that Docker's legacy builder and older Buildah accept is used, so no $BUILDPLATFORM.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
RUN apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates cmake g++ libssl-dev ninja-build
# How many compilers run at once. The default is one for each CPU.
ARG JOBS=""
WORKDIR /source
COPY . .
# The second binary is the first one linked again, with a shared glibc. It still contains OpenSSL.
RUN set -eu; \
    build() { \
      cmake -S . -B /build -G Ninja -Wno-deprecated -DOPENSSL_USE_STATIC_LIBS=ON "$2"; \
      cmake --build /build --parallel "${JOBS:-$(nproc)}"; \
      install -s -D -m 755 /build/accelstat "$1/accelstat"; \
      install -m 644 /build/copyright "$1"; \
    }; \
    build /static -DACCELSTAT_STATIC=ON; \
    build /glibc -DACCELSTAT_STATIC=OFF

FROM ${BASE} AS glibc
COPY --from=build /glibc/ /
LABEL org.opencontainers.image.title="accelstat" \
      org.opencontainers.image.description="Prometheus exporter and monitor for GPUs and NPUs"
USER 65534:65534
EXPOSE 10137
ENTRYPOINT ["/accelstat"]
CMD ["serve", "--listen=:10137"]

# The last stage is the default. deploy/image/Dockerfile makes the same image from a finished binary.
FROM scratch AS static
COPY --from=build /static/ /
LABEL org.opencontainers.image.title="accelstat" \
      org.opencontainers.image.description="Prometheus exporter and monitor for GPUs and NPUs"
# This user can read device totals. Other users' processes need user 0 and capabilities.
USER 65534:65534
EXPOSE 10137
ENTRYPOINT ["/accelstat"]
CMD ["serve", "--listen=:10137"]
