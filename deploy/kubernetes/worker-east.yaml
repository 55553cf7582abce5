# Add a worker like this for each platform in pcm.yaml. Only that worker gets the platform's secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pcm-worker-east
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pcm-worker-east}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pcm-worker-east}
    spec:
      containers:
        - name: pcm
          args: [celery, -A, workers, worker, -Q, pcm.platform.east, -n, "east@%h"]
          env:
            - name: EAST_PASSWORD
              valueFrom: {secretKeyRef: {name: pcm-east, key: EAST_PASSWORD}}
            # Without this, jobs still run, but users cannot store secrets.
            - name: SECRET_KEY
              valueFrom: {secretKeyRef: {name: pcm-workers, key: SECRET_KEY, optional: true}}
          readinessProbe:
            exec: {command: [pcm, health, pcm.platform.east]}
            periodSeconds: 30
            timeoutSeconds: 20
          livenessProbe:
            exec: {command: [pcm, health, --live]}
            initialDelaySeconds: 30
            periodSeconds: 30
            timeoutSeconds: 20
