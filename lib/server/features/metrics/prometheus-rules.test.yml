# promtool test rules lib/server/features/metrics/prometheus-rules.test.yml
rule_files:
  - ../../../deploy/prometheus-rules.yml

tests:
  - name: two servers report one write, which is parked at minute 2 and resolved at minute 20
    interval: 1m
    input_series:
      - series: drydock_parked_writes{job="drydock",instance="a"}
        values: 0 0 1x17 0x5
      - series: drydock_parked_writes{job="drydock",instance="b"}
        values: 0 0 1x17 0x5
      - series: drydock_parked_write_age_seconds{job="drydock",instance="a"}
        values: 0 0 0+60x17 0x5
    alert_rule_test:
      - { eval_time: 2m, alertname: DrydockWriteParked }
      - eval_time: 3m
        alertname: DrydockWriteParked
        exp_alerts:
          - exp_labels: { job: drydock, severity: warning }
            exp_annotations: { summary: "Writes waiting for a person to confirm them: 1" }
      - { eval_time: 17m, alertname: DrydockWriteOverdue }
      - eval_time: 18m
        alertname: DrydockWriteOverdue
        exp_alerts:
          - exp_labels: { job: drydock, severity: critical }
            exp_annotations: { summary: A write has been parked for over 15 minutes }
      - { eval_time: 20m, alertname: DrydockWriteParked }
      - { eval_time: 20m, alertname: DrydockWriteOverdue }

  - name: a scrape that fails is an alert
    interval: 1m
    input_series:
      - series: up{job="drydock",instance="a"}
        values: 1 0x5
    alert_rule_test:
      - eval_time: 3m
        alertname: DrydockDown
        exp_alerts:
          - exp_labels: { job: drydock, instance: a, severity: critical }
            exp_annotations: { summary: "Drydock or its database is down, or the scraper's token was revoked" }
