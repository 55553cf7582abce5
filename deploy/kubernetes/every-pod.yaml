# This patch adds the settings that every Deployment shares.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # A stopping worker needs time to finish the platform calls that it has begun, and a server its requests.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: pcm
          image: pcm
          env:
            - {name: PCM_CONFIG, value: /etc/pcm/pcm.yaml}
            - {name: PCM_HOME, value: /tmp/pcm}
            - {name: PCM_LOG_FORMAT, value: json}
            - name: PCM_DATABASE_URL
              valueFrom: {secretKeyRef: {name: pcm, key: PCM_DATABASE_URL}}
            - name: PCM_BROKER_URL
              valueFrom: {secretKeyRef: {name: pcm, key: PCM_BROKER_URL}}
            # Without these two, jobs still run, but none can send a project or collect outputs.
            - name: STORAGE_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: pcm, key: STORAGE_ACCESS_KEY, optional: true}}
            - name: STORAGE_SECRET_KEY
              valueFrom: {secretKeyRef: {name: pcm, key: STORAGE_SECRET_KEY, optional: true}}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/pcm, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: pcm}}
        - {name: tmp, emptyDir: {}}
