# An evaluation job: `tournament run` and what it needs. See docs/container.md.
#   docker build --tag tournament_worker .
#   docker build --tag tournament_worker:slim --build-arg SETUP=job-slim .    # without Gazebo
FROM docker.io/mambaorg/micromamba:2 AS micromamba

FROM docker.io/library/debian:12-slim AS system
# KubeRay probes its pods with wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libseccomp2 tini wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 tournament

# The S3 server of compose.yaml.
FROM system AS minio
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
COPY environment.yml /tmp/
RUN micromamba create --yes --quiet --prefix /opt/minio --channel conda-forge \
        "$(grep --only-matching 'minio-server=.*' /tmp/environment.yml)" \
    && micromamba clean --force-pkgs-dirs --yes \
    && install --directory --owner tournament /data
ENV MINIO_UPDATE=off
USER 1000
ENTRYPOINT ["/opt/minio/bin/minio", "server", "/data"]

FROM system
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
WORKDIR /opt/tournament_worker

# What the set-up reads comes first, so that a change to the code does not build it all again.
COPY package.xml setup.cfg setup.py ./
COPY requirements/ requirements/
COPY resource/ resource/
COPY scripts/setup scripts/trim scripts/
COPY tournament_worker/__init__.py tournament_worker/
ARG SETUP=job
ENV TOURNAMENT_SETUP=$SETUP
# Each start checks the set-up under a lock. With the link, that needs no right to write.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends binutils \
    && prefix=$(MAMBA_COMPILE_PYC=false PIP_COMPILE=0 PIP_NO_CACHE_DIR=1 scripts/setup) \
    && micromamba clean --force-pkgs-dirs --yes \
    && scripts/trim "$prefix" \
    && apt-get purge --yes --autoremove binutils \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && ln --symbolic --force /dev/null .environment/lock

COPY . .
# The set-up compiles the simulator into the job's cache. The imports leave their bytecode, which
# the job could not write. KubeRay skips the entry point, and calls the linked commands by name.
RUN HOME=/home/tournament scripts/python -c 'import av, boto3, ray, rclpy.node, scipy.ndimage' \
    && chown --recursive tournament /home/tournament \
    && ln --symbolic "$PWD/scripts/python" "$PWD/scripts/ray" "$PWD/scripts/tournament" /usr/local/bin

USER 1000
WORKDIR /home/tournament
# tini hands SIGTERM on, reaps orphans, and exits with the tournament's status.
ENTRYPOINT ["tini", "-s", "--", "/opt/tournament_worker/scripts/entrypoint"]
