# How many replicas each service needs. KEDA reads planbus:wanted_replicas.
groups:
  - name: planbus-scaling
    interval: 15s
    rules:
      - record: planbus:replicas
        expr: count by (space, service) (planbus_stuck)

      # Every replica of the audit sink reports the same backlog.
      - record: planbus:backlog
        expr: max by (space, service) (planbus_backlog)

      # The fuller of a service's slots and its cores. A process has one event loop, so it can use about one core.
      - record: planbus:cores
        expr: sum by (space, service) (rate(planbus_cpu_seconds_total[1m]))
      - record: planbus:saturation
        expr: |
          sum by (space, service) (planbus_in_flight) / sum by (space, service) (planbus_capacity)
            > planbus:cores / planbus:replicas
          or planbus:cores / planbus:replicas

      # By Little's law, so that calls which hang count before any of them has ended.
      - record: planbus:call_seconds:now
        expr: |
          (sum by (space, service, dependency) (planbus_calls_in_flight) > 0)
          / sum by (space, service, dependency) (rate(planbus_call_seconds_count[1m]))
      - record: planbus:call_seconds:usual
        expr: |
          sum by (space, service, dependency) (rate(planbus_call_seconds_sum[6h]))
          / sum by (space, service, dependency) (rate(planbus_call_seconds_count[6h]))

      # A dependency is what holds a service back if it is down, at its own limit, or twice as slow as usual.
      - record: planbus:held_by_dependency
        expr: |
          group by (space, service, dependency) (
            planbus_dependency_up == 0
            or planbus_calls_queued > 0
            or (
              planbus_calls_in_flight > 0
              unless on (space, service, dependency) planbus:call_seconds:now <= 2 * planbus:call_seconds:usual
            )
          )

      # Enough replicas to run all the work at once, with a fifth of their slots to spare.
      - record: planbus:replicas_for_slots
        expr: |
          (sum by (space, service) (avg_over_time(planbus_in_flight[1m]) and planbus_in_flight) + planbus:backlog)
          / max by (space, service) (planbus_capacity) / 0.8

      # The largest of these terms. `reason` only keeps `or` from dropping any.
      - record: planbus:wanted_replicas
        expr: |
          ceil(max by (space, service) (
            label_replace(
              (planbus:replicas < planbus:replicas_for_slots and on (space, service) planbus:held_by_dependency)
                or planbus:replicas_for_slots,
              "reason", "slots", "", "")
            or label_replace((planbus:cores > 0.1) / 0.7, "reason", "cores", "", "")
            or label_replace(planbus:backlog > bool 0, "reason", "backlog", "", "")
            or label_replace(
              sum by (space, service) (rate(planbus_commands_total[5m])) > bool 0, "reason", "in use", "", "")
          )) and planbus:backlog
