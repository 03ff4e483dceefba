# Prometheus's alert rules for rowgate. RowgateDown expects the job to be called rowgate.
groups:
  - name: rowgate
    rules:
      - alert: RowgateDown
        expr: up{job="rowgate"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: RowgateFaultyRegions
        expr: rowgate_faulty_regions > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has faulty regions. /-/healthy gives the cause."

      - alert: RowgateDiskLow
        expr: rowgate_disk_free_bytes < 2^30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has less than 1 GiB of disk left."

      - alert: RowgateDiskFilling
        expr: predict_linear(rowgate_disk_free_bytes[1h], 4 * 3600) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} will fill its disk within four hours at this rate."

      - alert: RowgateErrors
        expr: >-
          sum without (api, method) (rate(rowgate_call_errors_total[5m]))
          > 0.05 * sum without (api, method) (rate(rowgate_calls_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the calls to {{ $labels.instance }} fail."

      - alert: RowgateSlowCalls
        expr: >-
          histogram_quantile(0.99, sum without (api, method) (rate(rowgate_call_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the calls to {{ $labels.instance }} take over a second."

      - alert: RowgateWriteStalls
        expr: rate(rowgate_write_stall_seconds_total[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Writes to {{ $labels.instance }} wait for flushes or compactions."

      - alert: RowgateCompactionBacklog
        expr: rowgate_compactions_pending > 20
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Compactions on {{ $labels.instance }} have been behind for an hour."

      - alert: RowgateWalBacklog
        expr: rowgate_wal_backlog_bytes > 2 * rowgate_memory_budget_bytes
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The WAL of {{ $labels.instance }} is not being flushed, so a restart would be slow."

      - alert: RowgateStandbyLag
        expr: rowgate_standby_lag_seconds > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The standby {{ $labels.instance }} is over a minute behind its primary."

      # An archive may be added to only once a night. Lower its threshold if it runs with --follow.
      - alert: RowgateFollowerLag
        expr: >-
          rowgate_follower_lag_seconds{follower!~"archive-.*"} > 300
          or rowgate_follower_lag_seconds > 26 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The follower {{ $labels.follower }} of {{ $labels.instance }} is behind, or has stopped."

      - alert: RowgateFollowerExpired
        expr: rowgate_follower_expired == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} no longer has the changes that its follower {{ $labels.follower }} needs."

      - alert: RowgateConnectionsRefused
        expr: increase(rowgate_connections_refused_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is at its limit of connections."

      - alert: RowgateLoginFailures
        expr: increase(rowgate_login_failures_total[10m]) > 20
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has had over 20 failed logins in ten minutes."

      - alert: RowgateCertificateExpiring
        expr: rowgate_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires within 14 days. SIGHUP reads a new one."
