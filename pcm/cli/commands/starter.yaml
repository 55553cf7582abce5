# PCM's configuration. As written, it runs jobs on this machine and needs no server.
# To use a setting, remove the # before it. `pcm doctor` checks the result.

# Where jobs are kept. The default is a SQLite file in PCM_HOME.
# ${NAME} is read from the environment, so that this file holds no secret.
#database_url: postgresql://pcm:${POSTGRES_PASSWORD}@localhost:5432/pcm

# What wakes the workers. Without Redis they all run in one process, `pcm up`.
#broker_url: redis://:${REDIS_PASSWORD}@localhost:6379/0

# Where billing months begin. The default is UTC.
#timezone: Asia/Shanghai

# How long a dead worker's claims are kept before another takes them over.
#lease: 20s

# Each platform has a name of your choice, and the queue pcm.platform.NAME.
platforms:
  # Runs commands on the worker's host as the worker's user, with no sandbox.
  # Remove it unless everyone who can submit a job may do that.
  local:
    type: local
    #max_active: 4

  # The keys from auto_shelve on suit every type of platform.
  #east:
  #  type: octopus
  #  url: https://octopus.example.org
  #  username: pcm@example.org
  #  password: ${EAST_PASSWORD}  # or password_file, which can change without a restart
  #  auto_shelve: true           # otherwise each spec waits for `pcm specs shelve`
  #  max_active: 50              # the most jobs there at once
  #  rate_limit: 20/s            # calls, over all workers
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

  # docs/platforms in PCM's source has a page for each type, these and the others.
