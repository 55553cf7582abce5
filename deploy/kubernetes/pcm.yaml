# Every pod reads this file, so it contains no secret. Each platform needs a file like worker-east.yaml.
# PCM_DATABASE_URL and PCM_BROKER_URL come from the Secret pcm.
# Pods share no folder, so to send projects and collect outputs, name a bucket here. Its keys come from that Secret too.
# storage_url: s3://pcm/storage
# storage_endpoint: https://s3.example.org
# storage_access_key: ${STORAGE_ACCESS_KEY}
# storage_secret_key: ${STORAGE_SECRET_KEY}
secret_key: ${SECRET_KEY}
api:
  # Where `kubectl port-forward service/pcm-flower 5555` puts Flower. Change it if Flower has an Ingress.
  flower_url: http://127.0.0.1:5555
platforms:
  east:
    type: octopus
    url: https://octopus.example.org
    username: pcm@example.org
    password: ${EAST_PASSWORD}
    auto_shelve: true
