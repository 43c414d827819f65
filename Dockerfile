# An evaluation job: the environment that CI tests, and `tournament run`. See docs/container.md.
FROM mambaorg/micromamba:2 AS micromamba

FROM debian:12-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libseccomp2 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 tournament \
    && install --directory --owner tournament /data
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
ENV TOURNAMENT_SETUP=conda
WORKDIR /opt/tournament_worker

# What the set-up reads comes first, so that a change to the code does not build it all again.
COPY environment.yml package.xml pyproject.toml setup.cfg setup.py ./
COPY requirements/ requirements/
COPY resource/ resource/
COPY scripts/setup scripts/
COPY tournament_worker/__init__.py tournament_worker/
# Each start checks the set-up under a lock. With the link, that needs no right to write.
RUN PIP_NO_CACHE_DIR=1 scripts/setup \
    && micromamba clean --all --yes \
    && ln --symbolic --force /dev/null .environment/lock
COPY . .
# This compiles the simulator into the job's cache.
RUN HOME=/home/tournament scripts/setup && chown --recursive tournament /home/tournament

USER 1000
WORKDIR /home/tournament
# tini hands SIGTERM on, reaps orphans, and exits with the tournament's status.
ENTRYPOINT ["tini", "--", "/opt/tournament_worker/scripts/entrypoint"]
