apiVersion: apps/v1
kind: Deployment
metadata:
  name: pcm-control
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pcm-control}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pcm-control}
    spec:
      # Until this has upgraded the schema, the other pods exit and Kubernetes restarts them.
      initContainers:
        - name: migrate
          image: pcm
          args: [pcm, db, upgrade]
          env:
            - name: PCM_DATABASE_URL
              valueFrom: {secretKeyRef: {name: pcm, key: PCM_DATABASE_URL}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: pcm
          args: [celery, -A, workers, worker, -Q, pcm.control, -n, "control@%h"]
          readinessProbe:
            exec: {command: [pcm, health, pcm.control]}
            periodSeconds: 30
            timeoutSeconds: 20
          livenessProbe:
            exec: {command: [pcm, health, --live]}
            initialDelaySeconds: 30
            periodSeconds: 30
            timeoutSeconds: 20
