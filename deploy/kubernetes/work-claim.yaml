# An example of the claim that a `type: kubernetes` platform names with `work_claim: pcm-work`.
# It holds each run's working folder, inputs, outputs and checkpoint.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pcm-work
  namespace: pcm-jobs
spec:
  # Jobs and helper pods on any node mount it at the same time. With one node, ReadWriteOnce will do.
  accessModes: [ReadWriteMany]
  # storageClassName: nfs   # if the default class cannot be shared between nodes
  resources:
    requests:
      storage: 500Gi
