# Grafana fills each $NAME from its environment.
apiVersion: 1

datasources:
  - name: Soft sensor InfluxDB
    uid: softsensor-influxdb
    type: influxdb
    access: proxy
    url: $INFLUXDB_URL
    user: $INFLUXDB_USER
    jsonData:
      version: InfluxQL
      dbName: $INFLUXDB_DATABASE
      httpMode: POST
    secureJsonData:
      password: $INFLUXDB_PASSWORD

  - name: Soft sensor Prometheus
    uid: softsensor-prometheus
    type: prometheus
    access: proxy
    url: $PROMETHEUS_URL
    jsonData:
      timeInterval: 15s
