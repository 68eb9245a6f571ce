resources: [../../service]
nameSuffix: -silver-writer
labels:
  - { pairs: { app.kubernetes.io/component: silver-writer }, includeSelectors: true }
