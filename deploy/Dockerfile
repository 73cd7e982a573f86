# From the repository's root:
#   docker build -f deploy/Dockerfile --target cpu -t sope:0.1.0-cpu .
#   docker build -f deploy/Dockerfile --target cuda -t sope:0.1.0-cuda .

# Any Debian or Ubuntu will do: the programs take only glibc 2.28 or later from it.
ARG BASE=docker.io/library/debian:13-slim

FROM ${BASE} AS source
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
# The conda environments, their packages and ccache, which outlive a build in a cache mount.
ENV SOPE_CACHE_DIR=/cache/sope MAMBA_ROOT_PREFIX=/cache/mamba
WORKDIR /src
COPY . .

FROM source AS build-cpu
RUN --mount=type=cache,target=/cache deploy/install cpu /opt/sope

FROM source AS build-cuda
# 13.0 needs driver 580 or later, and 12.9 driver 525 or later.
ARG SOPE_CUDA_TOOLKIT=13.0
RUN --mount=type=cache,target=/cache deploy/install cuda /opt/sope

FROM ${BASE} AS runtime
LABEL org.opencontainers.image.title=sope \
      org.opencontainers.image.description="Point clouds to scenes, over gRPC"
RUN useradd --uid 65532 --user-group --home-dir /var/cache/sope --no-log-init sope && \
    install --directory --owner sope --group sope /var/cache/sope
COPY --from=source /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# With this address the server starts only when it is given credentials, or --open-to-anyone.
ENV SOPE_LISTEN=0.0.0.0:50051 \
    SOPE_METRICS_LISTEN=0.0.0.0:9464 \
    PATH=/opt/sope/bin:/usr/local/bin:/usr/bin:/bin \
    XDG_CACHE_HOME=/var/cache/sope
# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
EXPOSE 50051 9464
ENTRYPOINT ["sope-server"]

FROM runtime AS cuda
COPY --from=build-cuda /opt/sope /opt/sope
# NVIDIA_VISIBLE_DEVICES stays unset: the container sees only the GPUs that it is given.
# GKE mounts the driver in /usr/local/nvidia.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    CUDA_CACHE_PATH=/var/cache/sope/cuda

FROM runtime AS cpu
COPY --from=build-cpu /opt/sope /opt/sope
