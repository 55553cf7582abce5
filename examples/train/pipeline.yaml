name: spirals
workdir: .
steps:
  train:
    script: train.py
    retries: 2
  evaluate:
    script: evaluate.py
    inputs: {model: train}
