# Its context is build-image/, which scripts/prepare-image fills. Nothing is run, so any machine
# builds both architectures.
FROM scratch
ARG TARGETARCH
COPY --chmod=755 ${TARGETARCH}/accelstat /
COPY --chmod=644 ${TARGETARCH}/copyright /
LABEL org.opencontainers.image.title="accelstat" \
      org.opencontainers.image.description="Prometheus exporter and monitor for GPUs and NPUs"
# Enough for device totals. Other users' processes need user 0 and capabilities.
USER 65534:65534
EXPOSE 10137
ENTRYPOINT ["/accelstat"]
CMD ["serve", "--listen=:10137"]
