apiVersion: v1
kind: Service
metadata:
  name: seongbun
spec:
  ports:
    - { name: grpc, port: 50051 }
    - { name: http, port: 8000 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seongbun
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # Those variables would be named like ours, as SEONGBUN_COORDINATOR_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: { runAsNonRoot: true, runAsUser: 10001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: service
          image: seongbun
          command: ["seongbun-$(SERVICE)"]
          env:
            - name: SERVICE
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/component']" } }
          envFrom:
            - configMapRef: { name: seongbun }
            - secretRef: { name: seongbun-secrets }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: http, containerPort: 8000 }
          readinessProbe: { grpc: { port: 50051 }, periodSeconds: 5, timeoutSeconds: 5 }
          livenessProbe: { grpc: { port: 50051 }, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: "2", memory: 1536Mi, ephemeral-storage: 20Gi }
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: scratch, emptyDir: {} }
