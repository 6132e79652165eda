# Servers on one database all report the same backlog, so those rules take the maximum and fire once.
groups:
  - name: drydock
    rules:
      - alert: DrydockWriteParked
        expr: max by (job) (drydock_parked_writes) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "Writes waiting for a person to confirm them: {{ $value }}"

      - alert: DrydockWriteOverdue
        expr: max by (job) (drydock_parked_write_age_seconds) > 900
        labels:
          severity: critical
        annotations:
          summary: A write has been parked for over 15 minutes

      - alert: DrydockAlertsFailing
        expr: max by (job) (drydock_failing_alerts) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Drydock's own alerts are not being delivered

      - alert: DrydockHistoryBroken
        expr: max by (job) (drydock_broken_runs) > 0
        labels:
          severity: critical
        annotations:
          summary: Verification found a run whose history has changed

      - alert: DrydockRequestsFailing
        expr: increase(drydock_request_failures_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is failing requests. Its log has the cause."

      # Without a scrape, none of the rules above can fire.
      - alert: DrydockDown
        expr: up{job="drydock"} == 0 or absent(up{job="drydock"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Drydock or its database is down, or the scraper's token was revoked
