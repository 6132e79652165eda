# Scrapes one Drydock. Put a token beside this file: drydock token create --role monitor prometheus > drydock.token
rule_files:
  - prometheus-rules.yml

scrape_configs:
  - job_name: drydock
    scrape_interval: 15s
    authorization:
      credentials_file: drydock.token
    static_configs:
      - targets: ["127.0.0.1:8080"]
