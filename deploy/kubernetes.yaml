# kubectl create secret generic runback --from-literal=token=$(openssl rand -hex 16)
# kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: runback
spec:
  replicas: 2
  selector:
    matchLabels: {app: runback}
  template:
    metadata:
      labels: {app: runback}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75 # Longer than the drain.
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        # This gives the Landlock level. docs/serve.md says what namespaces need.
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: runback
          image: runback # Built from the Dockerfile, and pushed to your registry.
          args: [--port, "8377", --drain-seconds, "60"]
          env:
            - name: RUNBACK_TOKEN
              valueFrom:
                secretKeyRef: {name: runback, key: token}
          ports:
            - containerPort: 8377
          readinessProbe:
            httpGet: {path: /health, port: 8377}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: # The number of workers follows from these: one for each core and GB.
            limits: {cpu: "8", memory: 16Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /scratch}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: runback
spec:
  selector: {app: runback}
  # An episode opened over HTTP lives in one pod. For grading alone, take this out to spread the load.
  sessionAffinity: ClientIP
  ports:
    - port: 8377
