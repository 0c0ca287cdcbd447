# For a Prometheus in the cluster. It scrapes pods that are not ready too, since those are the ones to know about.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [scaling.yml, alerts.yml]
scrape_configs:
  - job_name: planbus
    kubernetes_sd_configs:
      - role: pod
        selectors: [{role: pod, label: app.kubernetes.io/name=planbus, field: status.phase=Running}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
