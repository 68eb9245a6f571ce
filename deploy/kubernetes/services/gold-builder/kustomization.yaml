resources: [../../service]
nameSuffix: -gold-builder
labels:
  - { pairs: { app.kubernetes.io/component: gold-builder }, includeSelectors: true }
