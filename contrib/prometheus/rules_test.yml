# promtool test rules rules_test.yml
rule_files:
  - rules.yml

tests:
  - name: each kind of trouble raises one alert, and a change of reason does not delay it
    interval: 1m
    input_series:
      - {series: 'up{job="heartbeat", instance="a"}', values: 1x10}
      - {series: 'heartbeat_agent_verdict{instance="a", agent="stale", verdict="stale", reason="not-sent"}', values: 1x9 stale}
      - {series: 'heartbeat_agent_verdict{instance="a", agent="stale", verdict="stale", reason="not-arrived"}', values: _x10 1}
      - {series: 'heartbeat_agent_verdict{instance="a", agent="gone", verdict="gone"}', values: 1x10}
      - {series: 'heartbeat_agent_verdict{instance="a", agent="stuck", verdict="busy", reason="stuck"}', values: 1x10}
      - {series: 'heartbeat_agent_verdict{instance="a", agent="loops", verdict="busy", reason="looping"}', values: _x10 1}
      - {series: 'heartbeat_agent_verdict{instance="a", agent="works", verdict="busy", reason="open-turn"}', values: 1x10}
      - {series: 'heartbeat_agent_verdict{instance="a", agent="asks", verdict="blocked", reason="dialog"}', values: 1x10}
      - {series: 'heartbeat_agent_attention{instance="a", agent="asks"}', values: 1x10}
      - {series: 'heartbeat_agent_alert_undelivered{instance="a", agent="gone"}', values: 1x10}
      - {series: 'heartbeat_agent_alert_undelivered{instance="a", agent="stale"}', values: 0x10}
      - {series: 'heartbeat_settings_readable{instance="a"}', values: 0x10}
      - {series: 'heartbeat_settings_readable{instance="b"}', values: 1x10}
      - {series: 'heartbeat_agent_verdict{instance="a", agent="well", verdict="alive"}', values: 1x10}
      - {series: 'heartbeat_agent_attention{instance="a", agent="stale"}', values: 1x10}
      - {series: 'heartbeat_agent_attention{instance="a", agent="gone"}', values: 1x10}
      - {series: 'heartbeat_agent_attention{instance="a", agent="stuck"}', values: 1x10}
      - {series: 'heartbeat_agent_attention{instance="a", agent="well"}', values: 0x10}
    promql_expr_test:
      - expr: count by (alertname, agent) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="HeartbeatAgentStale", agent="stale"}', value: 1}
          - {labels: '{alertname="HeartbeatAgentDown", agent="gone"}', value: 1}
          - {labels: '{alertname="HeartbeatAgentNeedsAttention", agent="asks"}', value: 1}
          - {labels: '{alertname="HeartbeatAgentTurnInTrouble", agent="stuck"}', value: 1}
          - {labels: '{alertname="HeartbeatAgentTurnInTrouble", agent="loops"}', value: 1}
          - {labels: '{alertname="HeartbeatAlertUndelivered", agent="gone"}', value: 1}
          - {labels: '{alertname="HeartbeatSettingsUnreadable"}', value: 1}

  - name: an agent is owned twice, unless one of the two is paused
    interval: 1m
    input_series:
      - {series: 'heartbeat_agent_owned{instance="a", agent="twin"}', values: 1x10}
      - {series: 'heartbeat_agent_owned{instance="b", agent="twin"}', values: 1x10}
      - {series: 'heartbeat_agent_owned{instance="a", agent="moved"}', values: 0x10}
      - {series: 'heartbeat_agent_owned{instance="b", agent="moved"}', values: 1x10}
    alert_rule_test:
      - alertname: HeartbeatAgentOwnedTwice
        eval_time: 10m
        exp_alerts:
          - exp_labels: {agent: twin, severity: critical}
            exp_annotations:
              summary: twin has an owner on 2 machines; run `heartbeat pause twin` on all but one

  - name: a machine is silent whether its scrapes fail or stop
    interval: 1m
    input_series:
      - {series: 'up{job="heartbeat", instance="off"}', values: 1x5 0x30}
      - {series: 'up{job="heartbeat", instance="dropped"}', values: 1x5 stale}
      - {series: 'up{job="heartbeat", instance="well"}', values: 1x40}
      - {series: 'heartbeat_daemon_up{instance="well", daemon="heartbeat"}', values: 0x40}
      - {series: 'heartbeat_daemon_needed{instance="well", daemon="heartbeat"}', values: 0x20 1x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="HeartbeatWatchdogDown", instance="off"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="HeartbeatWatchdogDown", instance="off"}', value: 1}
          - {labels: '{alertname="HeartbeatMachineSilent", instance="off"}', value: 1}
          - {labels: '{alertname="HeartbeatMachineSilent", instance="dropped"}', value: 1}
          - {labels: '{alertname="HeartbeatDaemonDown", instance="well"}', value: 1}

  - name: no targets at all
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="HeartbeatNoMachines"}', value: 1}
