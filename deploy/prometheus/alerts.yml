# Each alert has an entry in docs/runbook.md. They build on scaling.yml.
groups:
  - name: planbus-alerts
    rules:
      - alert: PlanbusNoReplica
        expr: planbus:backlog > 0 unless planbus:replicas
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has work and no replica"
          runbook: docs/runbook.md#planbusnoreplica

      - alert: PlanbusConsumerStuck
        expr: max by (space, service) (planbus_stuck) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A replica of {{ $labels.service }} has stopped fetching or committing"
          runbook: docs/runbook.md#planbusconsumerstuck

      - alert: PlanbusBacklogUnknown
        expr: (group by (space) (planbus_stuck) unless on (space) planbus_backlog) or absent(planbus_stuck)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Nothing reports the backlog
          runbook: docs/runbook.md#planbusbacklogunknown

      - alert: PlanbusBacklogOld
        expr: max by (space, service) (planbus_backlog_age_seconds) > 300 and planbus:replicas
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Work for {{ $labels.service }} waits for over five minutes"
          runbook: docs/runbook.md#planbusbacklogold

      - alert: PlanbusDependencyDown
        expr: min by (space, service, dependency) (planbus_dependency_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dependency }} is down for {{ $labels.service }}"
          runbook: docs/runbook.md#planbusdependencydown

      - alert: PlanbusCommandsFailing
        expr: |
          (sum by (space, service) (increase(planbus_commands_total{result!~"done|paused|stopped|outage"}[10m])) >= 5)
          / sum by (space, service) (increase(planbus_commands_total[10m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the commands of {{ $labels.service }} fail"
          runbook: docs/runbook.md#planbuscommandsfailing

      - alert: PlanbusTasksFailing
        expr: |
          (sum by (space, task_type) (increase(planbus_tasks_total{state="FAILED", task_type!=""}[10m])) >= 5)
          / sum by (space, task_type) (increase(planbus_tasks_total[10m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over a twentieth of {{ $labels.task_type }} tasks fail"
          runbook: docs/runbook.md#planbustasksfailing

      - alert: PlanbusBudgetSpent
        expr: sum by (space) (increase(planbus_commands_total{result="budget"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Tasks fail because a budget is spent
          runbook: docs/runbook.md#planbusbudgetspent

      - alert: PlanbusUnknownWrite
        expr: sum by (space, service) (planbus_tickets{kind="unknown_write"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Nobody knows whether a write by {{ $labels.service }} happened"
          runbook: docs/runbook.md#planbusunknownwrite

      - alert: PlanbusTicketsWaiting
        expr: max by (space) (planbus_ticket_wait_seconds) > 86400
        labels: {severity: warning}
        annotations:
          summary: A ticket has waited for over a day
          runbook: docs/runbook.md#planbusticketswaiting

      - alert: PlanbusDeadLetters
        expr: max by (space) (increase(planbus_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Records were refused
          runbook: docs/runbook.md#planbusdeadletters
