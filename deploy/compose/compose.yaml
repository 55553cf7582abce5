# Runs PCM on one host. docs/operating.md has the steps. Passwords come from .env, and have no defaults.
name: pcm

x-environment: &environment
  PCM_CONFIG: /etc/pcm/pcm.yaml
  PCM_LOG_FORMAT: json
  POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  REDIS_PASSWORD: ${REDIS_PASSWORD:?set it in .env}

x-logging: &logging
  driver: local

x-pcm: &pcm
  image: pcm
  # The image is built from deploy/Dockerfile. An image of this name in a registry is someone else's.
  pull_policy: never
  restart: unless-stopped
  environment: *environment
  configs:
    - {source: pcm, target: /etc/pcm/pcm.yaml}
  volumes: [storage:/var/lib/pcm/storage]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  # A stopping worker needs time to finish the platform calls that it has begun.
  stop_grace_period: 2m
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: *logging

x-probe: &probe
  interval: 30s
  timeout: 20s
  start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: pcm
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 256m
    stop_grace_period: 1m
    healthcheck:
      # Check over TCP: the temporary server that sets up a new database listens only on a Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pcm]
      interval: 5s
      start_period: 1m
    logging: *logging

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, /etc/redis.conf]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    configs:
      - {source: redis, target: /etc/redis.conf}
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 1m
    logging: *logging

  migrate:
    <<: *pcm
    command: [pcm, db, upgrade]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  control:
    <<: *pcm
    command: [celery, -A, workers, worker, -Q, pcm.control, -n, control@%h]
    healthcheck:
      <<: *probe
      test: [CMD, pcm, health, pcm.control]

  beat:
    <<: *pcm
    command: [celery, -A, workers, beat]
    healthcheck:
      <<: *probe
      test: [CMD, pcm, health, beat]

  # Add a worker like this for each platform in pcm.yaml. Only that worker gets the platform's secret.
  worker-east:
    <<: *pcm
    command: [celery, -A, workers, worker, -Q, pcm.platform.east, -n, east@%h]
    environment:
      <<: *environment
      EAST_PASSWORD: ${EAST_PASSWORD:?set it in .env}
      # Without this, jobs still run, but users cannot store secrets.
      SECRET_KEY: ${SECRET_KEY:-}
    healthcheck:
      <<: *probe
      test: [CMD, pcm, health, pcm.platform.east]

  # The worker for a platform named local. Its jobs run in this container, and end when it does.
  worker-local:
    <<: *pcm
    profiles: [local]
    command: [celery, -A, workers, worker, -Q, pcm.platform.local, -n, local@%h]
    # PCM trusts a job's outcome only from the host and folder where it started, so both must stay the same.
    hostname: pcm-local
    environment:
      <<: *environment
      SECRET_KEY: ${SECRET_KEY:-}
    volumes: [local:/var/lib/pcm, storage:/var/lib/pcm/storage]
    healthcheck:
      <<: *probe
      test: [CMD, pcm, health, pcm.platform.local]

  # The HTTP API. It speaks plain HTTP, so callers on other hosts must come through a proxy with TLS.
  server:
    <<: *pcm
    command: [pcm, serve, --address=0.0.0.0, --port=8080, --log-level=info]
    ports: [127.0.0.1:8080:8080]
    healthcheck:
      <<: *probe
      # The image has no curl.
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]

  flower:
    <<: *pcm
    command: [celery, -A, workers, flower, --address=0.0.0.0, --port=5555]
    environment:
      <<: *environment
      FLOWER_BASIC_AUTH: admin:${FLOWER_PASSWORD:?set it in .env}
    ports: [127.0.0.1:5555:5555]

  metrics:
    <<: *pcm
    command: [pcm, metrics, --serve, 0.0.0.0:9464]
    ports: [127.0.0.1:9464:9464]

configs:
  pcm:
    file: pcm.yaml
  redis:
    # A job that was sent as a task exists only in Redis until PCM answers, so Redis keeps a log on disk.
    content: |
      requirepass "${REDIS_PASSWORD:?set it in .env}"
      appendonly yes

volumes:
  postgres:
  redis:
  storage:
  local:
