rule_files: [scaling.yml]
evaluation_interval: 15s
tests:
  - name: an idle agent needs no replica
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 10x80}
      - {series: 'planbus_in_flight{service="a"}', values: 0x80}
      - {series: 'planbus_backlog{service="a"}', values: 0x80}
      - {series: 'planbus_cpu_seconds_total{service="a"}', values: 0+0.05x80}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 5m, exp_samples: [{value: 0}]}

  - name: an agent whose commands are too quick to be seen in flight keeps one
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 10x80}
      - {series: 'planbus_in_flight{service="a"}', values: 0x80}
      - {series: 'planbus_backlog{service="a"}', values: 0x80}
      - {series: 'planbus_commands_total{service="a"}', values: 0+1x80}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 5m, exp_samples: [{value: 1}]}

  - name: backlog wakes an agent that has no replica
    interval: 15s
    input_series:
      - {series: 'planbus_backlog{service="a"}', values: 0x8 500x40}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 1m, exp_samples: [{value: 0}]}
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 5m, exp_samples: [{value: 1}]}

  - name: more work on a healthy dependency adds replicas
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 10x80}
      - {series: 'planbus_in_flight{service="a"}', values: 6x40 10x40}
      - {series: 'planbus_backlog{service="a"}', values: 0x40 30x40}
      - {series: 'planbus_calls_in_flight{service="a", dependency="tool:t"}', values: 6x40 10x40}
      - {series: 'planbus_call_seconds_count{service="a", dependency="tool:t"}', values: 0+90x40 3750+150x40}
      - {series: 'planbus_call_seconds_sum{service="a", dependency="tool:t"}', values: 0+90x40 3750+150x40}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 9m, exp_samples: [{value: 1}]}
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 12m, exp_samples: [{value: 5}]}

  - name: the same backlog from a dependency that has slowed adds none
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 10x80}
      - {series: 'planbus_in_flight{service="a"}', values: 6x40 10x40}
      - {series: 'planbus_backlog{service="a"}', values: 0x40 30x40}
      - {series: 'planbus_calls_in_flight{service="a", dependency="tool:t"}', values: 6x40 10x40}
      - {series: 'planbus_call_seconds_count{service="a", dependency="tool:t"}', values: 0+90x40 3630+30x40}
      - {series: 'planbus_call_seconds_sum{service="a", dependency="tool:t"}', values: 0+90x40 3750+150x40}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 9m, exp_samples: [{value: 1}]}
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 11m, exp_samples: [{value: 1}]}
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 19m, exp_samples: [{value: 1}]}

  - name: nor from one that has never answered
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 10x80}
      - {series: 'planbus_in_flight{service="a"}', values: 6x40 10x40}
      - {series: 'planbus_backlog{service="a"}', values: 0x40 30x40}
      - {series: 'planbus_calls_in_flight{service="a", dependency="tool:t"}', values: 0x40 10x40}
      - {series: 'planbus_call_seconds_count{service="a", dependency="tool:t"}', values: 0x80}
      - {series: 'planbus_call_seconds_sum{service="a", dependency="tool:t"}', values: 0x80}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 12m, exp_samples: [{value: 1}]}

  - name: nor from one that is down
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 10x80}
      - {series: 'planbus_in_flight{service="a"}', values: 6x40 10x40}
      - {series: 'planbus_backlog{service="a"}', values: 0x40 30x40}
      - {series: 'planbus_dependency_up{service="a", dependency="tool:t"}', values: 1x40 0x40}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 12m, exp_samples: [{value: 1}]}

  - name: nor from one that is at its own limit
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 10x80}
      - {series: 'planbus_in_flight{service="a"}', values: 6x40 10x40}
      - {series: 'planbus_backlog{service="a"}', values: 0x40 30x40}
      - {series: 'planbus_calls_queued{service="a", dependency="tool:t"}', values: 0x40 5x40}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 12m, exp_samples: [{value: 1}]}

  - name: a full core adds a replica, though slots are free and calls look slow
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 2000x80}
      - {series: 'planbus_in_flight{service="a"}', values: 50x80}
      - {series: 'planbus_backlog{service="a"}', values: 0x80}
      - {series: 'planbus_cpu_seconds_total{service="a"}', values: 0+15x80}
      - {series: 'planbus_calls_in_flight{service="a", dependency="tool:t"}', values: 50x80}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 5m, exp_samples: [{value: 2}]}

  - name: an unknown backlog gives no figure, so the scaler changes nothing
    interval: 15s
    input_series:
      - {series: 'planbus_stuck{service="a"}', values: 0x80}
      - {series: 'planbus_capacity{service="a"}', values: 10x80}
      - {series: 'planbus_in_flight{service="a"}', values: 10x80}
      - {series: 'planbus_cpu_seconds_total{service="a"}', values: 0+15x80}
    promql_expr_test:
      - {expr: 'sum(planbus:wanted_replicas)', eval_time: 5m, exp_samples: []}
