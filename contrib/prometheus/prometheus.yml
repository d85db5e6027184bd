# Watches the agents of many machines. Each machine's config.toml has
#
#   listen = "0.0.0.0:8080"
#   token = "..."
#
# and the file heartbeat-token, beside this one, holds the same token.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: heartbeat # the rules look for this name
    authorization:
      credentials_file: heartbeat-token
    static_configs:
      - targets:
          - 192.0.2.10:8080
          - 192.0.2.11:8080

# To have the alerts reach you, name your Alertmanager:
#
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: [localhost:9093]
