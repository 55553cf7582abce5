# Build from the repository's root: docker build -f deploy/Dockerfile -t pcm .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md celeryconfig.py ./
COPY pcm pcm
COPY workers workers
RUN python -m venv /opt/pcm && /opt/pcm/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 pcm \
    && useradd --uid 10001 --gid pcm --create-home --home-dir /var/lib/pcm pcm \
    && install -d -o pcm -g pcm -m 700 /var/lib/pcm/storage
COPY --from=build /opt/pcm /opt/pcm
ENV PATH=/opt/pcm/bin:$PATH \
    PCM_HOME=/var/lib/pcm \
    PCM_PULSE_FILE=/tmp/pcm.pulse \
    PYTHONUNBUFFERED=1
USER 10001:10001
# Celery imports from the working folder first, so that must be a folder that jobs cannot write to.
WORKDIR /
# Process 1 must pass on SIGTERM, and reap the supervisors of `local` jobs.
ENTRYPOINT ["tini", "--"]
CMD ["pcm", "up"]
