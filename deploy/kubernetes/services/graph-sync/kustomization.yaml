resources: [../../service]
nameSuffix: -graph-sync
labels:
  - { pairs: { app.kubernetes.io/component: graph-sync }, includeSelectors: true }
