# Every service in its own container. First `make .env`, which writes random secrets.
name: seongbun

x-service: &service
  image: ${SEONGBUN_IMAGE:-seongbun:local}
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on:
    postgres: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }
  healthcheck: { test: [CMD, seongbun, probe], interval: 5s, timeout: 5s, retries: 12 }
  environment: &settings
    SEONGBUN_GRPC: 0.0.0.0:50051
    SEONGBUN_HTTP: 0.0.0.0:8000
    SEONGBUN_TOKENS: pipeline:write:${WRITE_TOKEN:?run make .env},readers:read:${READ_TOKEN:?run make .env}
    SEONGBUN_TOKEN: ${WRITE_TOKEN}
    SEONGBUN_COORDINATOR: coordinator:50051
    SEONGBUN_INGEST_GATE: ingest-gate:50051
    SEONGBUN_NORMALIZER: normalizer:50051
    SEONGBUN_SILVER_WRITER: silver-writer:50051
    SEONGBUN_GOLD_BUILDER: gold-builder:50051
    SEONGBUN_GRAPH_SYNC: graph-sync:50051
    SEONGBUN_DQ_API: dq-api:50051
    SEONGBUN_COLLECTOR: collector:50051
    SEONGBUN_BUCKET: s3://lake
    SEONGBUN_CATALOG: &database postgres://seongbun:${POSTGRES_PASSWORD:?run make .env}@postgres/seongbun
    SEONGBUN_LEDGER: *database
    SEONGBUN_COLLECTOR_DATABASE: *database
    SEONGBUN_FEEDS: s3://lake/feed-definitions
    SEONGBUN_DASHBOARD_URL: http://127.0.0.1:3000/d/seongbun-quality
    AWS_ENDPOINT_URL_S3: http://s3:8333
    AWS_ACCESS_KEY_ID: seongbun
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run make .env}
    NEO4J_BOLT_URI: bolt://neo4j:7687
    NEO4J_PASSWORD: ${NEO4J_PASSWORD:?run make .env}
    DISCORD_DQ_WEBHOOK_URL: ${DISCORD_DQ_WEBHOOK_URL:-}
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT-http://jaeger:4317}
    LOG_FORMAT: json

services:
  coordinator:
    <<: *service
    build: { context: ., dockerfile: deploy/Dockerfile }
    entrypoint: [seongbun-coordinator]
    ports: ["127.0.0.1:50051:50051"]
  ingest-gate: { <<: *service, entrypoint: [seongbun-ingest-gate] }
  normalizer: { <<: *service, entrypoint: [seongbun-normalizer], ports: ["127.0.0.1:50052:50051"] }
  silver-writer: { <<: *service, entrypoint: [seongbun-silver-writer] }
  gold-builder: { <<: *service, entrypoint: [seongbun-gold-builder] }
  graph-sync: { <<: *service, entrypoint: [seongbun-graph-sync] }
  dq-api: { <<: *service, entrypoint: [seongbun-dq-api], ports: ["127.0.0.1:8000:8000"] }
  collector: { <<: *service, entrypoint: [seongbun-collector], ports: ["127.0.0.1:18090:8000"] }

  # The command line, with this folder's files:  docker compose run --rm cli status
  cli:
    image: ${SEONGBUN_IMAGE:-seongbun:local}
    profiles: [cli]
    environment: { <<: *settings, LOG_FORMAT: text }
    volumes: [".:/files:ro"]
    working_dir: /files

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    restart: unless-stopped
    environment: { POSTGRES_USER: seongbun, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, --host, 127.0.0.1, --username, seongbun], interval: 2s, retries: 60 }

  s3:
    image: &s3 ${S3_IMAGE:-chrislusf/seaweedfs:4.21}
    restart: unless-stopped
    command: [server, -dir=/data, -ip=s3, -ip.bind=0.0.0.0, -s3, -master.telemetry=false, -master.volumeSizeLimitMB=1024]
    environment: { AWS_ACCESS_KEY_ID: seongbun, AWS_SECRET_ACCESS_KEY: "${S3_SECRET}" }
    ports: ["127.0.0.1:8333:8333"]
    volumes: [s3:/data]
    healthcheck: { test: [CMD, wget, -qO-, "http://127.0.0.1:8333/healthz"], interval: 2s, retries: 60 }

  bucket:
    image: *s3
    entrypoint: [sh, -c, "echo s3.bucket.create -name lake | weed shell -master=s3:9333; echo s3.bucket.list | weed shell -master=s3:9333 | grep lake"]
    depends_on: { s3: { condition: service_healthy } }

  neo4j:
    image: ${NEO4J_IMAGE:-neo4j:5.26}
    restart: unless-stopped
    environment: { NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD}" }
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: [neo4j:/data]
    healthcheck: { test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/7687"], interval: 2s, retries: 90 }

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make .env}
      GF_PLUGINS_PREINSTALL_SYNC: yesoreyeram-infinity-datasource
      DQ_API_URL: http://dq-api:8000
      DQ_API_TOKEN: ${READ_TOKEN}
    ports: ["127.0.0.1:3000:3000"]
    volumes: [./deploy/grafana:/etc/grafana/provisioning:ro, grafana:/var/lib/grafana]
    healthcheck: { test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"], interval: 5s, retries: 24 }

  jaeger:
    image: jaegertracing/all-in-one:1.72.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]
    healthcheck: { test: [CMD, wget, -qO-, "http://127.0.0.1:14269/"], interval: 5s, retries: 12 }

  # It prints its admin's password in its log.
  airflow:
    image: apache/airflow:3.3.2
    profiles: [airflow]
    command: standalone
    environment:
      _PIP_ADDITIONAL_REQUIREMENTS: grpcio-reflection
      AIRFLOW__CORE__LOAD_EXAMPLES: "false"
      AIRFLOW_CONN_SEONGBUN: grpc://:${WRITE_TOKEN}@coordinator:50051
    ports: ["127.0.0.1:8080:8080"]
    volumes: [./deploy/airflow/dags:/opt/airflow/dags:ro]
    healthcheck: { test: [CMD, curl, -fs, "http://127.0.0.1:8080/api/v2/monitor/health"], interval: 10s, retries: 30 }

  loki:
    image: grafana/loki:3.5.3
    profiles: [loki]
    healthcheck: { test: [CMD, wget, -qO-, "http://127.0.0.1:3100/ready"], interval: 5s, retries: 24 }

  # Ships the containers' logs to Loki, for which it must read Docker's socket.
  alloy:
    image: grafana/alloy:v1.10.1
    profiles: [loki]
    command: [run, /etc/alloy/logs.alloy]
    volumes: [./deploy/logs.alloy:/etc/alloy/logs.alloy:ro, /var/run/docker.sock:/var/run/docker.sock:ro]

volumes: { postgres: {}, s3: {}, neo4j: {}, grafana: {} }
