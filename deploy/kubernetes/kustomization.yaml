# Runs PCM with a PostgreSQL and a Redis that you provide. docs/operating.md has the steps and the Secrets.
# job-runner-role.yaml is applied on its own, in a cluster that is to run jobs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pcm
resources:
  - namespace.yaml
  - control.yaml
  - beat.yaml
  - worker-east.yaml
  - server.yaml
  - flower.yaml
  - metrics.yaml
patches:
  - path: every-pod.yaml
    target: {kind: Deployment}
# The generated ConfigMap's name includes a digest, so a changed configuration restarts the pods.
configMapGenerator:
  - name: pcm
    files: [pcm.yaml]
images:
  - name: pcm
    newName: registry.example.org/pcm
    newTag: 0.1.0
