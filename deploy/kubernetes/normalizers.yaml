# A gRPC client keeps one connection, so behind a cluster IP one replica would get all its calls.
# This gives each replica a name of its own, and clients balance over the list in settings.env.
apiVersion: v1
kind: Service
metadata:
  name: seongbun-normalizers
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: seongbun, app.kubernetes.io/component: normalizer }
  ports:
    - { name: grpc, port: 50051 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: seongbun-normalizer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: seongbun, app.kubernetes.io/component: normalizer }
