# Packs what scripts/build-static made. Nothing is run, so any machine builds both architectures.
#   docker build -f deploy/image/Dockerfile -t accelstat:0.1.0 .
FROM scratch AS amd64
COPY --chmod=755 build-static-x86-64/accelstat /
COPY --chmod=644 build-static-x86-64/copyright /

FROM scratch AS arm64
COPY --chmod=755 build-static-arm64/accelstat /
COPY --chmod=644 build-static-arm64/copyright /

FROM ${TARGETARCH}
LABEL org.opencontainers.image.title="accelstat" \
      org.opencontainers.image.description="Prometheus exporter and monitor for GPUs and NPUs"
# Enough for device totals. Other users' processes need user 0 and capabilities.
USER 65534:65534
EXPOSE 10137
ENTRYPOINT ["/accelstat"]
CMD ["serve", "--listen=:10137"]
