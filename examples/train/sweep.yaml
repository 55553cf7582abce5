name: spiral-search
workdir: .
script: train.py
sweep:
  grid:
    lr: [0.02, 0.04]
    hidden: [12, 16]
  max_parallel: 2
