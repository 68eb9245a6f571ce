resources: [../../service]
nameSuffix: -ingest-gate
labels:
  - { pairs: { app.kubernetes.io/component: ingest-gate }, includeSelectors: true }
