# Takes the services' spans, and passes them on to any OTLP store.
receivers:
  otlp:
    protocols:
      http: {endpoint: "${env:LISTEN_AT}"}
processors:
  memory_limiter: {check_interval: 1s, limit_mib: 400}
  batch:
exporters:
  otlp_http: {endpoint: "${env:TRACE_STORE}"}
service:
  telemetry:
    metrics: {level: none}
  pipelines:
    traces: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_http]}
