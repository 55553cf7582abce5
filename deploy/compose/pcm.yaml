# Every container reads this file, so it contains no secret. Each platform needs a worker in compose.yaml.
database_url: postgresql://pcm:${POSTGRES_PASSWORD}@postgres:5432/pcm
broker_url: redis://:${REDIS_PASSWORD}@redis:6379/0
platforms:
  east:
    type: octopus
    url: https://octopus.example.org
    username: pcm@example.org
    password: ${EAST_PASSWORD}
    auto_shelve: true
