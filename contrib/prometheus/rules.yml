# A verdict already allows for grace, sleep and off hours, so the rules wait only
# long enough for a wake or a restart to work. They drop the reason label, or a
# change of reason would start the wait again.
groups:
  - name: heartbeat-agents
    rules:
      - alert: HeartbeatAgentStale
        expr: max without (reason) (heartbeat_agent_verdict{verdict="stale"})
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.agent }} is stale on {{ $labels.instance }}; run `watchdog status {{ $labels.agent }}` there"

      - alert: HeartbeatAgentDown
        expr: max without (reason) (heartbeat_agent_verdict{verdict=~"gone|failing|unknown"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.agent }} is {{ $labels.verdict }} on {{ $labels.instance }}; run `watchdog status {{ $labels.agent }}` there"

      # The turn has already had its limit, and may be spending tokens.
      - alert: HeartbeatAgentTurnInTrouble
        expr: max without (reason) (heartbeat_agent_verdict{verdict="busy", reason=~"stuck|looping|overrun"})
        labels:
          severity: critical
        annotations:
          summary: "A turn of {{ $labels.agent }} is stuck, looping or too long on {{ $labels.instance }}; run `watchdog status {{ $labels.agent }}` there"

      # A dialog, a stray, a missing folder or a bad agent file.
      - alert: HeartbeatAgentNeedsAttention
        expr: |
          heartbeat_agent_attention == 1
            unless on (instance, agent) heartbeat_agent_verdict{verdict=~"stale|gone|failing|unknown"}
            unless on (instance, agent) heartbeat_agent_verdict{verdict="busy", reason=~"stuck|looping|overrun"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} needs attention on {{ $labels.instance }}; run `watchdog status {{ $labels.agent }}` there"

      # The watchdog's own channels have failed, so this may be the only word of the trouble.
      - alert: HeartbeatAlertUndelivered
        expr: heartbeat_agent_alert_undelivered == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "An alert about {{ $labels.agent }} has reached no channel on {{ $labels.instance }}; run `watchdog doctor {{ $labels.agent }}` there"

      # This takes a name to mean one agent across all the machines.
      - alert: HeartbeatAgentOwnedTwice
        expr: count by (agent) (heartbeat_agent_owned == 1) > 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.agent }} has an owner on {{ $value }} machines; run `heartbeat pause {{ $labels.agent }}` on all but one"

  - name: heartbeat-machines
    rules:
      - alert: HeartbeatWatchdogDown
        expr: up{job="heartbeat"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The watchdog on {{ $labels.instance }} does not answer; run `watchdog status` there"

      - alert: HeartbeatDaemonDown
        expr: heartbeat_daemon_up == 0 and heartbeat_daemon_needed == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "`{{ $labels.daemon }} run` is down or frozen on {{ $labels.instance }}; run `watchdog restart` there"

      - alert: HeartbeatSettingsUnreadable
        expr: heartbeat_settings_readable == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "config.toml or the agents folder cannot be used on {{ $labels.instance }}; run `watchdog status` there"

      # Unlike the rule on up, this also catches a machine that service discovery
      # has dropped. One removed on purpose is forgotten after a day.
      - alert: HeartbeatMachineSilent
        expr: |
          max_over_time(up{job="heartbeat"}[1d]) == 1
            unless max_over_time(up{job="heartbeat"}[15m]) == 1
        labels:
          severity: critical
        annotations:
          summary: "Nothing has been heard from {{ $labels.instance }} for 15 minutes"

      - alert: HeartbeatNoMachines
        expr: absent(up{job="heartbeat"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Prometheus has no targets in the job heartbeat"
