apiVersion: apps/v1
kind: Deployment
metadata:
  name: pcm-flower
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pcm-flower}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pcm-flower}
    spec:
      containers:
        - name: pcm
          args: [celery, -A, workers, flower, --address=0.0.0.0, --port=5555]
          env:
            - name: FLOWER_BASIC_AUTH
              valueFrom: {secretKeyRef: {name: pcm-flower, key: FLOWER_BASIC_AUTH}}
          ports:
            - {name: http, containerPort: 5555}
          readinessProbe:
            httpGet: {path: /healthcheck, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthcheck, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 20
---
apiVersion: v1
kind: Service
metadata:
  name: pcm-flower
  labels: {app.kubernetes.io/name: pcm-flower}
spec:
  selector: {app.kubernetes.io/name: pcm-flower}
  ports:
    - {name: http, port: 5555, targetPort: http}
