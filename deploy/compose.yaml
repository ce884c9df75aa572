# Temporal on PostgreSQL, Temporal Web, a worker, the Board and Ollama. docs/operations.md says how to start it.
# Every port is published on loopback alone, since whoever reaches Temporal can run commands on the worker.
name: sklo

x-sklo: &sklo
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      UID: ${SKLO_UID:-1000}
  init: true
  restart: unless-stopped
  env_file:
    - path: keys.env # The variables that api_key_env and MCP configs name.
      required: false
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    SKLO_TEMPORAL_WEB: http://127.0.0.1:8233
    OLLAMA_HOST: ollama:11434
  volumes:
    - state:/state
    - ${SKLO_WORK:?name the folder that runs work in}:/work
  depends_on:
    namespace:
      condition: service_completed_successfully

x-admin-tools: &admin-tools
  image: temporalio/admin-tools:${TEMPORAL_VERSION:-1.31.0}
  entrypoint: [/bin/sh, -euc]
  restart: on-failure:10

services:
  worker:
    <<: *sklo
    stop_grace_period: 40s

  board:
    <<: *sklo
    command: [sklo, board, --host, 0.0.0.0, --quiet]
    ports: ["127.0.0.1:8234:8234"]

  ollama:
    image: ollama/ollama:0.24.0
    restart: unless-stopped
    volumes: ["models:/root/.ollama"]

  web:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal:
        condition: service_healthy

  temporal:
    image: temporalio/server:${TEMPORAL_VERSION:-1.31.0}
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/sklo.yaml
    volumes: ["./temporal.yaml:/etc/temporal/sklo.yaml:ro"]
    ports: ["127.0.0.1:7233:7233"]
    networks: [default, database]
    healthcheck:
      test: [CMD, nc, -z, localhost, "7233"]
      interval: 3s
      retries: 60
    depends_on:
      schema:
        condition: service_completed_successfully

  namespace:
    <<: *admin-tools
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - |
        for attempt in $$(seq 60); do
          temporal workflow count && exit
          temporal operator namespace create --namespace default --retention 3650d || true
          sleep 2
        done
        exit 1
    depends_on:
      temporal:
        condition: service_healthy

  schema:
    <<: *admin-tools
    environment:
      SQL_PASSWORD: *password
    command:
      - |
        migrate() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        migrate temporal temporal
        migrate temporal_visibility visibility
    networks: [database]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 3s
      retries: 60

networks:
  database:
    internal: true

volumes:
  state:
  models:
  database:
