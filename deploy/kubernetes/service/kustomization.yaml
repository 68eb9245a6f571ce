# What every service is. Each folder in ../services gives it its name and its command.
resources: [service.yaml]
labels:
  - { pairs: { app.kubernetes.io/name: seongbun }, includeSelectors: true }
