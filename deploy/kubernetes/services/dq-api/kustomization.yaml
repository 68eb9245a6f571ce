resources: [../../service]
nameSuffix: -dq-api
labels:
  - { pairs: { app.kubernetes.io/component: dq-api }, includeSelectors: true }
