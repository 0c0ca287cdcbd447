# For the Compose stack, where every replica of every service answers to the name `planbus`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [scaling.yml, alerts.yml]
scrape_configs:
  - job_name: planbus
    dns_sd_configs:
      - {names: [planbus], type: A, port: 9464, refresh_interval: 10s}
