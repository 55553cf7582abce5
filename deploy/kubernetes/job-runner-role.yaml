# The account with which a `type: kubernetes` platform runs jobs, and the fewest permissions that it needs.
# Whoever may create a Job can mount any Secret or claim in its namespace, so jobs get their own namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: pcm-jobs
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pcm-job-runner
  namespace: pcm-jobs
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pcm-job-runner
  namespace: pcm-jobs
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, patch] # a stop is a patch, so that the Job stays as its record
  - apiGroups: [""]
    resources: [pods]
    # Create is used only for dry runs, which show that a pod would be refused before its Job is made.
    # Delete stops a pod whose Job someone removed.
    verbs: [create, list, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list] # events explain why a pod is refused, does not start or was preempted
  - apiGroups: [""]
    resources: [services]
    resourceNames: [pcm-nodes]
    verbs: [get] # a job with several nodes is refused if this Service is missing
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create] # files move through helper pods; a WebSocket opens with a GET
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete] # only for jobs with `secrets`; PCM never reads a Secret
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pcm-job-runner
  namespace: pcm-jobs
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pcm-job-runner
subjects:
  - kind: ServiceAccount
    name: pcm-job-runner
    namespace: pcm-jobs
---
# The pods of a job with several nodes find each other by DNS names under this Service. All such jobs share it.
apiVersion: v1
kind: Service
metadata:
  name: pcm-nodes
  namespace: pcm-jobs
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    pcm/service: pcm-nodes
---
# The rest is optional: it lets PCM read sizes from the nodes. Without it, configure `specs`.
# To leave it out: kubectl apply -l '!pcm/optional' -f job-runner-role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pcm-node-reader
  labels:
    pcm/optional: "true"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pcm-node-reader
  labels:
    pcm/optional: "true"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pcm-node-reader
subjects:
  - kind: ServiceAccount
    name: pcm-job-runner
    namespace: pcm-jobs
