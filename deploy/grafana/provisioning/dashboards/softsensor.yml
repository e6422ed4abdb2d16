apiVersion: 1

providers:
  - name: softsensor
    folder: Soft sensor
    type: file
    options:
      path: /etc/grafana/dashboards
