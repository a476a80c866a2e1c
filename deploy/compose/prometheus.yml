global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: accelstat
    static_configs:
      - targets: ["accelstat:10137"]
