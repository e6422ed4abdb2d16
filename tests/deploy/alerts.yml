# For `promtool test rules`. Each alert stays quiet for a near miss, and fires for the fault.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: SoftSensorDown
    interval: 1m
    input_series:
      - { series: 'up{job="softsensor", instance="down"}', values: 1 0x5 }
      - { series: 'up{job="softsensor", instance="one scrape missed"}', values: 1 1 1 0 1 }
    promql_expr_test:
      - expr: &firing count by (alertname, instance, sensor, input, certificate) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="SoftSensorDown", instance="down"}', value: 1 }]

  - name: SoftSensorDown, with no target
    promql_expr_test:
      - { expr: *firing, eval_time: 3m, exp_samples: [{ labels: '{alertname="SoftSensorDown"}', value: 1 }] }

  - name: SoftSensorNoFreshPrediction
    interval: 1m
    input_series:
      - &up { series: 'up{job="softsensor"}', values: 1x200 }
      - { series: 'softsensor_cause{sensor="dead", cause="no_inputs"}', values: 1x2 stale }
      - { series: 'softsensor_cause{sensor="dead", cause="fault"}', values: _x3 1x5 }
      - { series: 'softsensor_cause{sensor="blip", cause="no_inputs"}', values: _x3 1 stale }
      - { series: 'softsensor_cause{sensor="cleaning", cause="stopped"}', values: 1x9 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="SoftSensorNoFreshPrediction", sensor="dead"}', value: 1 }]

  - name: SoftSensorOffSpec and SoftSensorHeadingOffSpec
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_off_spec_ratio{sensor="off"}', values: 0.8x10 }
      - { series: 'softsensor_prediction_ahead{sensor="off"}', values: 225x10 }
      - { series: 'softsensor_spec_low{sensor="off"}', values: 230x10 }
      - { series: 'softsensor_off_spec_ratio{sensor="touched a limit"}', values: 0.2x5 0.6 0.6 0.6 0.2 }
      - { series: 'softsensor_off_spec_ratio{sensor="rising"}', values: 0.2x10 }
      - { series: 'softsensor_prediction_ahead{sensor="rising"}', values: 252x10 }
      - { series: 'softsensor_spec_high{sensor="rising"}', values: 250x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="SoftSensorOffSpec", sensor="off"}', value: 1 }
          - { labels: '{alertname="SoftSensorHeadingOffSpec", sensor="rising"}', value: 1 }

  - name: SoftSensorNoModel
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_cause{sensor="waiting", cause="approval"}', values: 1x70 }
      - { series: 'softsensor_cause{sensor="new", cause="collecting"}', values: 1x70 }
    promql_expr_test:
      - { expr: *firing, eval_time: 30m }
      - expr: *firing
        eval_time: 65m
        exp_samples: [{ labels: '{alertname="SoftSensorNoModel", sensor="waiting"}', value: 1 }]

  - name: SoftSensorAnalyserDrift and SoftSensorAnalyserUnused
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_cause{sensor="apart", cause="analyser_drift"}', values: 1x70 }
      - { series: 'softsensor_cause{sensor="frozen", cause="analyser_lost"}', values: 1x70 }
      - { series: 'softsensor_cause{sensor="spiked", cause="analyser_suspect"}', values: 1x15 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="SoftSensorAnalyserDrift", sensor="apart"}', value: 1 }
          - { labels: '{alertname="SoftSensorAnalyserUnused", sensor="frozen"}', value: 1 }

  - name: SoftSensorBadInput
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_cause{sensor="Lout", cause="bad_input"}', values: 1x20 }
      - { series: 'softsensor_input_quality_code{sensor="Lout", input="good"}', values: 0x20 }
      - { series: 'softsensor_input_quality_code{sensor="Lout", input="broken"}', values: 1x7 4x12 }
      - { series: 'softsensor_input_quality_code{sensor="Lout", input="saturated"}', values: 11x20 }
      - { series: 'softsensor_input_quality_code{sensor="Lout", input="one spike"}', values: 0x14 6 0x4 }
      - { series: 'softsensor_input_quality_code{sensor="Lout", input="in maintenance"}', values: 7x20 }
      - { series: 'softsensor_input_quality_code{sensor="stopped", input="out of range"}', values: 5x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="SoftSensorBadInput", sensor="Lout", input="broken"}', value: 1 }
          - { labels: '{alertname="SoftSensorBadInput", sensor="Lout", input="saturated"}', value: 1 }

  - name: SoftSensorShed and SoftSensorInstrumentSuspect
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_status_code{sensor="shed"}', values: 1x30 }
      - { series: 'softsensor_status_code{sensor="brief"}', values: 0x9 1x10 0x9 }
      - { series: 'softsensor_status_code{sensor="shifted"}', values: 0x30 }
      - { series: 'softsensor_cause{sensor="shifted", cause="input_shifted"}', values: 1x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 5m }
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="SoftSensorShed", sensor="shed"}', value: 1 }
          - { labels: '{alertname="SoftSensorInstrumentSuspect", sensor="shifted"}', value: 1 }

  - name: SoftSensorDrift and SoftSensorAssayOverdue
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_cause{sensor="one-sided", cause="drift"}', values: 1x30 }
      - { series: 'softsensor_cause{sensor="held", cause="assays_held"}', values: 1x30 }
      - { series: 'softsensor_cause{sensor="late", cause="assay_overdue"}', values: 1x30 }
      - { series: 'softsensor_cause{sensor="wide", cause="too_wide"}', values: 1x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 10m }
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="SoftSensorDrift", sensor="one-sided"}', value: 1 }
          - { labels: '{alertname="SoftSensorDrift", sensor="held"}', value: 1 }
          - { labels: '{alertname="SoftSensorAssayOverdue", sensor="late"}', value: 1 }

  - name: SoftSensorRetuneFailing
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_retune_failures{sensor="failing"}', values: 0 1 2 3x10 }
      - { series: 'softsensor_retune_failures{sensor="recovered"}', values: 0 1 2 0x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="SoftSensorRetuneFailing", sensor="failing"}', value: 1 }]

  - name: SoftSensorOutboxGrowing
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_influxdb_up{instance="away"}', values: 0x30 }
      - { series: 'softsensor_outbox_points{instance="away"}', values: 0+12x30 }
      - { series: 'softsensor_influxdb_up{instance="too slow"}', values: 1x30 }
      - { series: 'softsensor_outbox_points{instance="too slow"}', values: 6000+100x30 }
      - { series: 'softsensor_influxdb_up{instance="draining"}', values: 1x30 }
      - { series: 'softsensor_outbox_points{instance="draining"}', values: 900000-1000x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 10m }
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="SoftSensorOutboxGrowing", instance="away"}', value: 1 }
          - { labels: '{alertname="SoftSensorOutboxGrowing", instance="too slow"}', value: 1 }

  - name: SoftSensorDataLost
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_lost_samples_total{instance="full"}', values: 0x5 40x90 }
      - { series: 'softsensor_outbox_set_aside_total{instance="refused"}', values: 0x5 3x90 }
      - { series: 'softsensor_lost_samples_total{instance="long ago"}', values: 40x90 }
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="SoftSensorDataLost", instance="full"}', value: 1 }
          - { labels: '{alertname="SoftSensorDataLost", instance="refused"}', value: 1 }
      - { expr: *firing, eval_time: 80m }

  - name: SoftSensorCertificateExpiring
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_certificate_expiry_timestamp_seconds{certificate="server"}', values: 2500000x5 }
      - { series: 'softsensor_certificate_expiry_timestamp_seconds{certificate="client"}', values: 2700000x5 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="SoftSensorCertificateExpiring", certificate="server"}', value: 1 }]

  - name: SoftSensorLastingProblem
    interval: 1m
    input_series:
      - *up
      - { series: 'softsensor_problems{instance="refused config"}', values: 1x70 }
      - { series: 'softsensor_sensor_problems{sensor="cannot write"}', values: 1x70 }
      - { series: 'softsensor_sensor_problems{sensor="mended"}', values: 1x30 0x40 }
    promql_expr_test:
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="SoftSensorLastingProblem", instance="refused config"}', value: 1 }
          - { labels: '{alertname="SoftSensorLastingProblem", sensor="cannot write"}', value: 1 }
