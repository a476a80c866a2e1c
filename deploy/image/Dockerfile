# The build context is build-image/, which scripts/prepare-image fills. There is no RUN step, so any
# machine can build both architectures.
FROM scratch
ARG TARGETARCH
COPY --chmod=755 ${TARGETARCH}/accelstat /
COPY --chmod=644 ${TARGETARCH}/copyright /
LABEL org.opencontainers.image.title="accelstat" \
      org.opencontainers.image.description="Prometheus exporter and monitor for GPUs and NPUs"
# This user can read device totals. Other users' processes need user 0 and capabilities.
USER 65534:65534
EXPOSE 10137
ENTRYPOINT ["/accelstat"]
CMD ["serve", "--listen=:10137"]
