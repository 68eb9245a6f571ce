apiVersion: 1
providers:
  - name: seongbun
    folder: seongbun
    options:
      path: /etc/grafana/provisioning/dashboards
