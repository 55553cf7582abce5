apiVersion: apps/v1
kind: Deployment
metadata:
  name: pcm-metrics
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pcm-metrics}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pcm-metrics}
    spec:
      containers:
        - name: pcm
          args: [pcm, metrics, --serve, "0.0.0.0:9464"]
          ports:
            - {name: metrics, containerPort: 9464}
          # The probe checks only the port: the pod must stay in its Service to report a database outage.
          readinessProbe:
            tcpSocket: {port: metrics}
          livenessProbe:
            tcpSocket: {port: metrics}
            initialDelaySeconds: 30
---
apiVersion: v1
kind: Service
metadata:
  name: pcm-metrics
  labels: {app.kubernetes.io/name: pcm-metrics}
spec:
  selector: {app.kubernetes.io/name: pcm-metrics}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
