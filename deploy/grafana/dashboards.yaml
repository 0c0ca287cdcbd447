apiVersion: 1
providers:
  - {name: planbus, type: file, options: {path: /dashboards}}
