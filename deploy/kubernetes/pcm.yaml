# Every pod reads this file, so it contains no secret. Each platform needs a file like worker-east.yaml.
# PCM_DATABASE_URL and PCM_BROKER_URL come from the Secret pcm.
platforms:
  east:
    type: octopus
    url: https://octopus.example.org
    username: pcm@example.org
    password: ${EAST_PASSWORD}
    auto_shelve: true
