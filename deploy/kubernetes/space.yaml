# What a space needs before the output of `planbus deploy`. Put your servers' addresses here.
apiVersion: v1
kind: Namespace
metadata:
  name: planbus
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: planbus
  namespace: planbus
data:
  PLANBUS_KAFKA: kafka.example.com:9093
  PLANBUS_REDIS: rediss://redis.example.com:6379
  PLANBUS_REPLICATION: "3"
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector.monitoring:4318
  # PLANBUS_GATEWAY_URL: https://planbus.example.com
  # PLANBUS_KNOWLEDGE: s3://BUCKET/planbus
  # The ConfigMap planbus-certificates, if there is one, is at /etc/planbus in every pod:
  # PLANBUS_KAFKA_CA_FILE: /etc/planbus/kafka.pem
---
# Only the gateway and the metrics take connections, whatever port an agent's own code may open.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: planbus
  namespace: planbus
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: planbus}}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}, {port: http}]
