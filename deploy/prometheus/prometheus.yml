global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts look for this job name.
  - job_name: softsensor
    static_configs:
      - targets: ["softsensor:8650"] # on the daemon's own machine: 127.0.0.1:8650
    # For a daemon with TLS, and a token from `softsensor token add prometheus --role viewer`:
    # scheme: https
    # tls_config: { ca_file: plant-ca.pem }
    # authorization: { credentials_file: softsensor-token }
