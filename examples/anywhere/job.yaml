# One job for five platforms. Each names the same image, code and dataset in its own way.
# The names are those of `pcm demo --keep`, whose emulators accept it.
name: resnet-50
resources:
  card: A100
image:
  openi: registry.example.org/ml/torch:2.1
  octopus: registry.example.org/ml/torch:2.1
  c2net: registry.example.org/ml/torch:2.1
  cloudbrain: registry.example.org/ml/torch:2.1
  modelarts: ml/torch:2.1
code:
  openi: demo/master
  octopus: algo-7f3a:V1
  c2net: s3://vision/code
  cloudbrain: /userhome/code
  modelarts: s3://vision/code
dataset:
  openi: 5b1e0c
  octopus: ds-19c2:V3
  c2net: s3://vision/imagenet
  cloudbrain: /gdata/imagenet
  modelarts: s3://vision/imagenet
script: train.py
params: {lr: 1e-4, tag: "a,b"}
