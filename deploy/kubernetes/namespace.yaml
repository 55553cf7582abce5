apiVersion: v1
kind: Namespace
metadata:
  name: pcm
  labels:
    pod-security.kubernetes.io/enforce: restricted
