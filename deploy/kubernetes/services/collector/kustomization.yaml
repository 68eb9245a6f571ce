resources: [../../service]
nameSuffix: -collector
labels:
  - { pairs: { app.kubernetes.io/component: collector }, includeSelectors: true }
