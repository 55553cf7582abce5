# Prometheus rules for `pcm metrics --serve`, scraped as the job `pcm`.
# docs/monitoring.md says what to do about each alert.
groups:
  - name: pcm
    rules:
      - alert: PcmExporterDown
        expr: up{job="pcm"} == 0 or absent(up{job="pcm"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: PCM's exporter is not being scraped, so no other alert can fire.

      - alert: PcmDatabaseDown
        expr: pcm_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: PCM cannot read its database. Jobs keep running, but PCM cannot follow or stop them.

      - alert: PcmNotTicking
        expr: time() - pcm_queue_last_work_timestamp_seconds{queue="pcm.control"} > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Beat, the broker or the control worker is down, so time limits are not enforced.

      - alert: PcmPlatformUnserved
        expr: pcm_platform_served == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker serves {{ $labels.platform }}.

      - alert: PcmCredentialsRejected
        expr: pcm_platform_health{health="credentials_rejected"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: PCM cannot log in to {{ $labels.platform }}.

      # The two series are summed, so that a platform which alternates between them does not reset `for`.
      - alert: PcmPlatformHeld
        expr: sum without (health) (pcm_platform_health{health=~"unreachable|throttled"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The platform {{ $labels.platform }} is on hold, because it is unreachable or is throttling PCM.

      # A platform that is on hold or has no worker has an alert of its own.
      - alert: PcmStatusStale
        expr: >
          pcm_status_age_seconds > 600
          and pcm_platform_served == 1
          and ignoring (health) pcm_platform_health{health="ok"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job on {{ $labels.platform }} has had no status report for over 10 minutes.

      - alert: PcmCallsFailing
        expr: >
          sum without (operation, outcome) (rate(pcm_calls_total{outcome=~"error|unknown|unreachable"}[10m]))
          / sum without (operation, outcome) (rate(pcm_calls_total[10m])) > 0.2
          and ignoring (health) pcm_platform_health{health="ok"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 20% of the calls to {{ $labels.platform }} are failing.

      - alert: PcmSyncFailing
        expr: pcm_platform_sync_failed == 1 and ignoring (health) pcm_platform_health{health="ok"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The specs of {{ $labels.platform }} cannot be synced.

      - alert: PcmStrays
        expr: pcm_strays > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Remote jobs that no attempt accounts for are running on {{ $labels.platform }}.

      - alert: PcmJobsFailing
        expr: >
          sum without (state) (increase(pcm_jobs_ended_total{state="failed"}[30m])) >= 5
          and sum without (state) (increase(pcm_jobs_ended_total{state="failed"}[30m]))
          > sum without (state) (increase(pcm_jobs_ended_total{state="succeeded"}[30m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More jobs are failing than succeeding {{ with $labels.platform }}on {{ . }}{{ else }}before they reach a platform{{ end }}.

      - alert: PcmJobsNeedOperator
        expr: >
          pcm_waiting_jobs{reason=~"no_platform|not_synced|spec_not_shelved|unpriced|not_allowed|over_limit"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Jobs are waiting for an operator to act ({{ $labels.reason }}).

      - alert: PcmQueueSlow
        expr: pcm_oldest_queued_job_age_seconds > 6 * 3600
        for: 15m
        labels: {severity: info}
        annotations:
          summary: A job that was accepted over 6 hours ago is still queued.

      - alert: PcmBudgetNearlySpent
        expr: pcm_quota_used{measure="budget"} / (pcm_quota_limit > 0) > 0.9
        for: 15m
        labels: {severity: info}
        annotations:
          summary: The {{ $labels.scope }} {{ $labels.subject }} has spent or reserved over 90% of a monthly budget.
