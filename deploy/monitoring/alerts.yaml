groups:
  - name: wheelhouse
    rules:
      - alert: WheelhouseReleaseNotReady
        expr: max by (ssc, target_namespace) (wheelhouse_release_ready) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.ssc }} is not ready; see kubectl describe ssc {{ $labels.ssc }}"
      - alert: WheelhouseServiceNotReady
        expr: max by (component) (wheelhouse_service_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.component }} is ready; its /readyz says why"
      - alert: WheelhouseWatcherMissing
        expr: absent(wheelhouse_service_active{component="watcher"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No watcher is at work, so no change is noticed and the other alerts are blind
      - alert: WheelhouseBacklog
        expr: max by (queue) (min_over_time(wheelhouse_queue_backlog[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The queue {{ $labels.queue }} does not empty; check that its service runs, or raise --concurrency"
      - alert: WheelhouseRepeatedDrift
        expr: sum by (ssc) (increase(wheelhouse_drift_repairs_total[30m])) > 10
        labels: {severity: warning}
        annotations:
          summary: "Something keeps changing the objects of {{ $labels.ssc }}; its events name the fields"
      - alert: WheelhouseSlowLocks
        expr: histogram_quantile(0.9, sum by (queue, le) (rate(wheelhouse_lock_wait_seconds_bucket[15m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Work in {{ $labels.queue }} waits for locks; look for a slow hook"
