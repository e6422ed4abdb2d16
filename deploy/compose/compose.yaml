# The whole stack on a simulated evaporator. In this folder: ./make-env.sh && docker compose up --build -d
name: softsensor

x-softsensor: &softsensor
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-state: &state
  - ./softsensor.toml:/etc/softsensor/softsensor.toml:ro
  - softsensor:/var/lib/softsensor

services:
  # It listens on loopback only, so the daemon shares its network, and the daemon's name and port are set here.
  simulator:
    <<: *softsensor
    # From this very second, not the last whole minute, or Grafana would take the live value for an old one.
    entrypoint: [sh, -c]
    command: ['exec softsensor simulate --start "$$(date -u +%FT%TZ)"']
    restart: unless-stopped
    networks:
      default:
        aliases: [softsensor]
    ports: ["127.0.0.1:8650:8650"]

  # Once, so that the sensor starts with a model.
  history:
    <<: *softsensor
    entrypoint: [sh, -ec]
    command:
      - |
        [ ! -e /var/lib/softsensor/history-imported ] || exit 0
        softsensor simulate --history /tmp/history --days 30
        softsensor import --tags /tmp/history/tags.csv --assays /tmp/history/assays.csv
        touch /var/lib/softsensor/history-imported
    network_mode: none
    volumes: *state

  daemon:
    <<: *softsensor
    restart: unless-stopped
    stop_grace_period: 15s
    network_mode: service:simulator
    depends_on:
      simulator: { condition: service_started, restart: true }
      history: { condition: service_completed_successfully }
    environment:
      INFLUXDB_TOKEN: ${INFLUXDB_TOKEN:?run ./make-env.sh}
    volumes: *state
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8650/healthz')"]
      start_period: 1m

  influxdb:
    image: influxdb:2.7
    restart: unless-stopped
    environment:
      DOCKER_INFLUXDB_INIT_MODE: setup
      DOCKER_INFLUXDB_INIT_ORG: plant
      DOCKER_INFLUXDB_INIT_BUCKET: softsensor
      DOCKER_INFLUXDB_INIT_USERNAME: admin
      DOCKER_INFLUXDB_INIT_PASSWORD: ${INFLUXDB_ADMIN_PASSWORD:?run ./make-env.sh}
      DOCKER_INFLUXDB_INIT_ADMIN_TOKEN: ${INFLUXDB_TOKEN:?run ./make-env.sh}
      READER_PASSWORD: ${INFLUXDB_READER_PASSWORD:?run ./make-env.sh}
      INFLUXD_REPORTING_DISABLED: "true"
    volumes:
      - ./influxdb-reader.sh:/docker-entrypoint-initdb.d/reader.sh:ro
      - influxdb:/var/lib/influxdb2
      - influxdb-config:/etc/influxdb2

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run ./make-env.sh}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/process.json
      INFLUXDB_URL: http://influxdb:8086
      INFLUXDB_DATABASE: softsensor
      INFLUXDB_USER: grafana
      INFLUXDB_PASSWORD: ${INFLUXDB_READER_PASSWORD:?run ./make-env.sh}
      PROMETHEUS_URL: http://prometheus:9090
    volumes:
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  softsensor:
  influxdb:
  influxdb-config:
  prometheus:
  grafana:
