apiVersion: 1
providers:
  - name: accelstat
    folder: accelstat
    type: file
    options:
      path: /etc/grafana/accelstat
