groups:
  - name: softsensor
    rules:
      - alert: SoftSensorDown
        expr: up{job="softsensor"} == 0 or absent(up{job="softsensor"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Prometheus cannot reach the soft sensor daemon {{ $labels.instance }}"
          action: Use lab results. See `systemctl status softsensor`. If it runs, see Prometheus's Targets page.

      - alert: SoftSensorNoFreshPrediction
        expr: max without (cause) (softsensor_cause{cause=~"no_inputs|fault"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.sensor }} has no live value"
          action: Use lab results. `softsensor status` gives the cause; `softsensor check` tries the server and each tag.

      - alert: SoftSensorOffSpec
        expr: softsensor_off_spec_ratio >= 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.sensor }} is off spec, with a chance of {{ $value | humanizePercentage }}"
          action: "`softsensor explain` says why it moved, and `softsensor whatif --move INPUT` gives a setting."

      - alert: SoftSensorHeadingOffSpec
        expr: >-
          (softsensor_prediction_ahead < softsensor_spec_low or softsensor_prediction_ahead > softsensor_spec_high)
          and softsensor_off_spec_ratio < 0.5
        for: 2m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.sensor }} is on spec, but the value that is on its way is not"
          action: "`softsensor whatif` shows what is coming, and with `--move INPUT` gives a setting."

      - alert: SoftSensorNoModel
        expr: max without (cause) (softsensor_cause{cause=~"no_model|approval"})
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.sensor }} has enough assays, but no model serves"
          action: Read the last verdict in the model history. Approve the model that waits, or mend what was refused.

      # Maintenance (7) was declared by a person. With no input at all, SoftSensorNoFreshPrediction fires instead.
      - alert: SoftSensorBadInput
        expr: (softsensor_input_quality_code > 0 != 7) and ignoring (input, cause) softsensor_cause{cause="bad_input"}
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.sensor }} runs without its input {{ $labels.input }}"
          action: Check the instrument and its tag. If work on it is planned, declare it in maintenance.

      - alert: SoftSensorDrift
        expr: max without (cause) (softsensor_cause{cause=~"drift|assays_held|assays_missed|assays_far_out|assays_in_future"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.sensor }} and the lab disagree"
          action: Check the instruments and the lab. Correct, retract or force in any held assays, then retrain.

      # A notice leaves the status good, so this fires only when the loop is really shed.
      - alert: SoftSensorShed
        expr: softsensor_status_code == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.sensor }} is too uncertain for control"
          action: Control from lab results. `softsensor status` gives the causes and their remedies.

      - alert: SoftSensorInstrumentSuspect
        expr: max without (cause) (softsensor_cause{cause=~"input_jumped|input_shifted"})
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "An input of {{ $labels.sensor }} has stepped, and its instrument may have shifted"
          action: Run `softsensor status`, which names the input. Check the instrument, and draw a sample.

      - alert: SoftSensorAnalyserDrift
        expr: max without (cause) (softsensor_cause{cause="analyser_drift"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The analyser of {{ $labels.sensor }} and the lab have drifted apart"
          action: The bias is allowed for. Have the analyser recalibrated, or raise analyser.max_bias.

      - alert: SoftSensorAnalyserUnused
        expr: max without (cause) (softsensor_cause{cause=~"analyser_lost|analyser_suspect"})
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.sensor }} runs without its analyser"
          action: Check the analyser and its sample line, and draw a sample. `softsensor status` gives the cause.

      - alert: SoftSensorAssayOverdue
        expr: max without (cause) (softsensor_cause{cause="assay_overdue"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.sensor }} has had no assay for three usual intervals"
          action: Draw a sample, or check that lab results are arriving.

      - alert: SoftSensorRetuneFailing
        expr: softsensor_retune_failures >= 2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The last {{ $value }} retunes of {{ $labels.sensor }} failed; the old model serves"
          action: Run `softsensor retrain`, which gives the reason. Check free memory and the [training] limits.

      # InfluxDB takes nothing, or takes it too slowly. A backlog that is draining is no fault.
      - alert: SoftSensorOutboxGrowing
        expr: >-
          (softsensor_outbox_points and softsensor_influxdb_up == 0)
          or (softsensor_outbox_points > 5000 and delta(softsensor_outbox_points[10m]) > 0)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanize }} points wait for InfluxDB on {{ $labels.instance }}"
          action: Check InfluxDB, its token and its bucket. `softsensor status` gives the cause and the days of room.

      - alert: SoftSensorDataLost
        expr: increase(softsensor_lost_samples_total[1h]) > 0 or increase(softsensor_outbox_set_aside_total[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: "Samples on {{ $labels.instance }} were lost, or refused by InfluxDB for good"
          action: Free disk space, raise store.max_megabytes, or mend InfluxDB. Refused lines are in set-aside.lp.

      - alert: SoftSensorCertificateExpiring
        expr: softsensor_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.certificate }} certificate on {{ $labels.instance }} ends within 30 days, or has ended"
          action: Renew it, and have the other side trust the new one. See `softsensor cert --help`.

      # Whatever else the daemon reports, such as a write-back that fails or a config that was refused.
      - alert: SoftSensorLastingProblem
        expr: softsensor_problems > 0 or softsensor_sensor_problems > 0
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "{{ or $labels.sensor $labels.instance }} has reported a problem for an hour"
          action: Run `softsensor status`, which names it and its remedy.
