# The HTTP API. It speaks plain HTTP, so put an Ingress with TLS in front of the Service: see docs/serving.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pcm-server
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: pcm-server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pcm-server}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: pcm-server}
      containers:
        - name: pcm
          args: [pcm, serve, --address=0.0.0.0, --port=8080, --log-level=info]
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # This does not ask the database, because a restart would not mend that.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          lifecycle:
            # SIGTERM closes the port, so it waits until the Service has stopped sending requests here.
            preStop:
              exec: {command: [sleep, "5"]}
---
apiVersion: v1
kind: Service
metadata:
  name: pcm-server
  labels: {app.kubernetes.io/name: pcm-server}
spec:
  selector: {app.kubernetes.io/name: pcm-server}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pcm-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: pcm-server}
