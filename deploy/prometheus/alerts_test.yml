rule_files: [scaling.yml, alerts.yml]
group_eval_order: [planbus-scaling, planbus-alerts]
tests:
  - name: work with no replica, but not an idle agent or one that has a replica
    interval: 1m
    input_series:
      - {series: 'planbus_backlog{space="s", service="a"}', values: 3x20}
      - {series: 'planbus_backlog{space="s", service="b"}', values: 3x20}
      - {series: 'planbus_stuck{space="s", service="b"}', values: 0x20}
      - {series: 'planbus_backlog{space="s", service="c"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PlanbusNoReplica}
      - eval_time: 7m
        alertname: PlanbusNoReplica
        exp_alerts:
          - exp_labels: {severity: critical, space: s, service: a}
            exp_annotations:
              summary: a has work and no replica
              runbook: docs/runbook.md#planbusnoreplica

  - name: one stuck replica of two
    interval: 1m
    input_series:
      - {series: 'planbus_stuck{space="s", service="a", instance="1"}', values: 1x20}
      - {series: 'planbus_stuck{space="s", service="a", instance="2"}', values: 0x20}
      - {series: 'planbus_stuck{space="s", service="b"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: PlanbusConsumerStuck}
      - eval_time: 3m
        alertname: PlanbusConsumerStuck
        exp_alerts:
          - exp_labels: {severity: critical, space: s, service: a}
            exp_annotations:
              summary: A replica of a has stopped fetching or committing
              runbook: docs/runbook.md#planbusconsumerstuck

  - name: a space whose audit sink has gone quiet
    interval: 1m
    input_series:
      - {series: 'planbus_stuck{space="s", service="a"}', values: 0x20}
      - {series: 'planbus_backlog{space="s", service="a"}', values: 0x5 stale}
    alert_rule_test:
      - {eval_time: 8m, alertname: PlanbusBacklogUnknown}
      - eval_time: 13m
        alertname: PlanbusBacklogUnknown
        exp_alerts:
          - exp_labels: {severity: critical, space: s}
            exp_annotations:
              summary: Nothing reports the backlog
              runbook: docs/runbook.md#planbusbacklogunknown

  - name: no service at all
    interval: 1m
    input_series: []
    alert_rule_test:
      - {eval_time: 4m, alertname: PlanbusBacklogUnknown}
      - eval_time: 6m
        alertname: PlanbusBacklogUnknown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Nothing reports the backlog
              runbook: docs/runbook.md#planbusbacklogunknown

  - name: an old backlog, but not a young one
    interval: 1m
    input_series:
      - {series: 'planbus_backlog_age_seconds{space="s", service="a"}', values: 0+60x20}
      - {series: 'planbus_stuck{space="s", service="a"}', values: 0x20}
      - {series: 'planbus_backlog_age_seconds{space="s", service="b"}', values: 20x20}
      - {series: 'planbus_stuck{space="s", service="b"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PlanbusBacklogOld}
      - eval_time: 12m
        alertname: PlanbusBacklogOld
        exp_alerts:
          - exp_labels: {severity: warning, space: s, service: a}
            exp_annotations:
              summary: Work for a waits for over five minutes
              runbook: docs/runbook.md#planbusbacklogold

  - name: a dependency that stays down, but not a blip
    interval: 1m
    input_series:
      - {series: 'planbus_dependency_up{space="s", service="a", dependency="tool:t"}', values: 1 0x20}
      - {series: 'planbus_dependency_up{space="s", service="b", dependency="tool:u"}', values: 1 1 1 0 1x20}
    alert_rule_test:
      - {eval_time: 2m, alertname: PlanbusDependencyDown}
      - eval_time: 4m
        alertname: PlanbusDependencyDown
        exp_alerts:
          - exp_labels: {severity: warning, space: s, service: a, dependency: "tool:t"}
            exp_annotations:
              summary: tool:t is down for a
              runbook: docs/runbook.md#planbusdependencydown

  - name: many errors, but not a few or pauses
    interval: 1m
    input_series:
      - {series: 'planbus_commands_total{space="s", service="a", result="error"}', values: 0+3x20}
      - {series: 'planbus_commands_total{space="s", service="a", result="done"}', values: 0+10x20}
      - {series: 'planbus_commands_total{space="s", service="b", result="error"}', values: 0+1x20}
      - {series: 'planbus_commands_total{space="s", service="b", result="paused"}', values: 0+50x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PlanbusCommandsFailing}
      - eval_time: 12m
        alertname: PlanbusCommandsFailing
        exp_alerts:
          - exp_labels: {severity: warning, space: s, service: a}
            exp_annotations:
              summary: Over a tenth of the commands of a fail
              runbook: docs/runbook.md#planbuscommandsfailing

  - name: failed tasks, but not cancelled or refused ones
    interval: 1m
    input_series:
      - {series: 'planbus_tasks_total{space="s", task_type="job", state="FAILED"}', values: 0+2x20}
      - {series: 'planbus_tasks_total{space="s", task_type="job", state="SUCCEEDED"}', values: 0+20x20}
      - {series: 'planbus_tasks_total{space="s", task_type="other", state="TERMINATED"}', values: 0+9x20}
      - {series: 'planbus_tasks_total{space="s", state="FAILED"}', values: 0+9x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PlanbusTasksFailing}
      - eval_time: 12m
        alertname: PlanbusTasksFailing
        exp_alerts:
          - exp_labels: {severity: critical, space: s, task_type: job}
            exp_annotations:
              summary: Over a twentieth of job tasks fail
              runbook: docs/runbook.md#planbustasksfailing

  - name: the first command that a budget stops
    interval: 1m
    input_series:
      - {series: 'planbus_commands_total{space="s", service="a", result="budget"}', values: 0x5 1x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: PlanbusBudgetSpent}
      - eval_time: 7m
        alertname: PlanbusBudgetSpent
        exp_alerts:
          - exp_labels: {severity: warning, space: s}
            exp_annotations:
              summary: Tasks fail because a budget is spent
              runbook: docs/runbook.md#planbusbudgetspent

  - name: an unknown write, but not a plan that awaits approval
    interval: 1m
    input_series:
      - {series: 'planbus_tickets{space="s", service="a", kind="unknown_write"}', values: 1x20}
      - {series: 'planbus_tickets{space="s", service="b", kind="plan"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PlanbusUnknownWrite}
      - eval_time: 6m
        alertname: PlanbusUnknownWrite
        exp_alerts:
          - exp_labels: {severity: warning, space: s, service: a}
            exp_annotations:
              summary: Nobody knows whether a write by a happened
              runbook: docs/runbook.md#planbusunknownwrite

  - name: a ticket that turns a day old
    interval: 1m
    input_series:
      - {series: 'planbus_ticket_wait_seconds{space="s"}', values: 86100+60x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PlanbusTicketsWaiting}
      - eval_time: 7m
        alertname: PlanbusTicketsWaiting
        exp_alerts:
          - exp_labels: {severity: warning, space: s}
            exp_annotations:
              summary: A ticket has waited for over a day
              runbook: docs/runbook.md#planbusticketswaiting

  - name: a new dead letter, but not old ones
    interval: 1m
    input_series:
      - {series: 'planbus_dead_letters_total{space="s"}', values: 7x5 8x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: PlanbusDeadLetters}
      - eval_time: 7m
        alertname: PlanbusDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, space: s}
            exp_annotations:
              summary: Records were refused
              runbook: docs/runbook.md#planbusdeadletters
