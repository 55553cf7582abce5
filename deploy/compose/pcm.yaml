# Every container reads this file, so it contains no secret. Each platform needs a worker in compose.yaml.
database_url: postgresql://pcm@postgres:5432/pcm
database_password: ${POSTGRES_PASSWORD}
broker_url: redis://default@redis:6379/0
broker_password: ${REDIS_PASSWORD}
# Snapshots and outputs are kept in a volume that every container mounts.
storage_url: /var/lib/pcm/storage
secret_key: ${SECRET_KEY}
api:
  # Where compose.yaml publishes Flower. Change it if you put Flower behind a proxy.
  flower_url: http://127.0.0.1:5555
platforms:
  east:
    type: octopus
    url: https://octopus.example.org
    username: pcm@example.org
    password: ${EAST_PASSWORD}
    auto_shelve: true
