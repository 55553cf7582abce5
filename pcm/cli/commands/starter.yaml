# PCM's configuration. As written, it runs jobs on this machine and needs no server.
# To use a setting, remove the # before it. `pcm doctor` checks the result.

# Where jobs are kept. The default is a SQLite file in PCM_HOME.
# ${NAME} is read from the environment, so that this file holds no secret.
#database_url: postgresql://pcm@localhost:5432/pcm
#database_password: ${POSTGRES_PASSWORD}  # or database_password_file
#database_pooler: true                    # only behind PgBouncer in transaction mode

# The Redis server that wakes the workers. Without one, they all run in one process, `pcm up`.
# For TLS, write rediss://, and name a private authority's certificate in broker_ca_file.
#broker_url: redis://localhost:6379/0
#broker_password: ${REDIS_PASSWORD}  # or broker_password_file

# Where projects and outputs are kept. Every worker and server must reach the same place.
# The default, a folder in PCM_HOME, suits only one host. For several, name a shared folder, or:
#storage_url: s3://my-bucket/pcm
#storage_endpoint: https://s3.example.org
#storage_access_key: ${STORAGE_ACCESS_KEY}  # or storage_access_key_file
#storage_secret_key: ${STORAGE_SECRET_KEY}  # or storage_secret_key_file

# Refuse a job that no organisation pays for.
#require_org: true

# The time zone in which billing months begin. The default is UTC.
#timezone: Asia/Shanghai

# How long a dead worker's work waits before another worker takes it over.
#lease: 20s

# Each platform has a name of your choice, and the queue pcm.platform.NAME.
platforms:
  # Runs commands on the worker's host as the worker's user, with no sandbox.
  # Remove it unless everyone who can reach the database or the broker may do that.
  local:
    type: local
    #max_active: 4
    #open_to_users: true  # lets every user of `pcm serve` do that too, and not only operators

  # auto_shelve and the keys below it work with every type of platform.
  #east:
  #  type: octopus
  #  url: https://octopus.example.org
  #  username: pcm@example.org
  #  password: ${EAST_PASSWORD}  # or password_file, which can change without a restart
  #  auto_shelve: true           # otherwise each spec waits for `pcm specs shelve`
  #  max_active: 50              # the most jobs there at once
  #  max_cards: {A100: 64}       # the most cards, by model or as one number
  #  rate_limit: 20/s            # calls to the platform, by all workers together
  #  poll_interval: 10s

  #openi:
  #  type: openi
  #  url: https://openi.example.org
  #  username: pcm
  #  token: ${OPENI_TOKEN}

  #hpc:
  #  type: slurm
  #  url: https://slurm.example.org:6820
  #  username: pcm
  #  token_file: /run/secrets/slurm-token
  #  work_dir: /shared/pcm

  #k8s:
  #  type: kubernetes
  #  url: https://k8s.example.org:6443
  #  token_file: /run/secrets/k8s-token
  #  namespace: pcm-jobs

  # docs/platforms in PCM's source has a page for every type of platform.
