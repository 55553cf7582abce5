name: two-spirals
workdir: .
script: train.py
params:
  lr: 0.03
  epochs: 120
