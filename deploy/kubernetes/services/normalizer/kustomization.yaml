resources: [../../service]
nameSuffix: -normalizer
labels:
  - { pairs: { app.kubernetes.io/component: normalizer }, includeSelectors: true }
patches:
  - target: { kind: Deployment }
    options: { allowKindChange: true }
    patch: |
      - { op: replace, path: /kind, value: StatefulSet }
      - { op: add, path: /spec/serviceName, value: seongbun-normalizers }
      - { op: add, path: /spec/podManagementPolicy, value: Parallel }
      - { op: add, path: /spec/replicas, value: 3 }
      - { op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 512Mi }
