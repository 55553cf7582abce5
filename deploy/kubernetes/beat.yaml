apiVersion: apps/v1
kind: Deployment
metadata:
  name: pcm-beat
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pcm-beat}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pcm-beat}
    spec:
      containers:
        - name: pcm
          args: [celery, -A, workers, beat]
          readinessProbe:
            exec: {command: [pcm, health, beat]}
            periodSeconds: 30
            timeoutSeconds: 20
          livenessProbe:
            exec: {command: [pcm, health, --live]}
            initialDelaySeconds: 30
            periodSeconds: 30
            timeoutSeconds: 20
