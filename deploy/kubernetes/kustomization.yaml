# A base to build on: docs/deployment.md has the steps. PostgreSQL, S3 and Neo4j are yours.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - services/coordinator
  - services/ingest-gate
  - services/normalizer
  - services/silver-writer
  - services/gold-builder
  - services/graph-sync
  - services/dq-api
  - services/collector
  - normalizers.yaml

images:
  - { name: seongbun, newTag: 0.1.0 }

configMapGenerator:
  - name: seongbun
    envs: [settings.env]
