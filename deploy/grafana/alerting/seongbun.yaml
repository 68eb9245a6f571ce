apiVersion: 1
groups:
  - orgId: 1
    name: seongbun
    folder: seongbun
    interval: 5m
    rules:
      - &rule
        uid: seongbun-crawl-age
        title: No crawl for 120 hours
        labels: { severity: warning }
        condition: B
        for: 0s
        # A new lake has no runs and no metrics, which is no fault.
        noDataState: OK
        execErrState: Error
        data:
          - &query
            refId: A
            datasourceUid: dq-api
            relativeTimeRange: { from: 600, to: 0 }
            model: &model
              datasource: { type: yesoreyeram-infinity-datasource, uid: dq-api }
              type: json
              source: url
              parser: backend
              format: table
              root_selector: ""
              url: /dq/freshness
              url_options: { method: GET, params: [{ key: stage, value: crawl }] }
              columns: [{ selector: age_hours, text: age_hours, type: number }]
          - refId: B
            datasourceUid: __expr__
            model: { type: threshold, expression: A, conditions: [{ evaluator: { type: gt, params: [120] } }] }

      - <<: *rule
        uid: seongbun-lag
        title: A crawl has waited over an hour
        labels: { severity: warning }
        data:
          - <<: *query
            model:
              <<: *model
              url: /dq/pipeline-lag
              url_options: { method: GET, params: [] }
              columns: [{ selector: lag_hours, text: lag_hours, type: number }]
          - refId: B
            datasourceUid: __expr__
            model: { type: threshold, expression: A, conditions: [{ evaluator: { type: gt, params: [1] } }] }

      - <<: *rule
        uid: seongbun-match-rate
        title: match_rate is under 0.95
        labels: { severity: warning }
        data:
          - <<: *query
            model:
              <<: *model
              url: /dq/latest
              url_options: { method: GET, params: [{ key: stage, value: silver_to_gold }, { key: metric, value: match_rate }, { key: fallback, value: "1" }] }
              columns: [{ selector: metric_value, text: match_rate, type: number }]
          - refId: B
            datasourceUid: __expr__
            model: { type: threshold, expression: A, conditions: [{ evaluator: { type: lt, params: [0.95] } }] }

      - <<: *rule
        uid: seongbun-error-rate
        title: error_rate is over 0.7
        labels: { severity: warning }
        data:
          - <<: *query
            model:
              <<: *model
              url: /dq/latest
              url_options: { method: GET, params: [{ key: stage, value: bronze_to_silver }, { key: metric, value: error_rate }, { key: fallback, value: "0" }] }
              columns: [{ selector: metric_value, text: error_rate, type: number }]
          - refId: B
            datasourceUid: __expr__
            model: { type: threshold, expression: A, conditions: [{ evaluator: { type: gt, params: [0.7] } }] }

      - <<: *rule
        uid: seongbun-gate-warning
        title: The gate warns
        labels: { severity: warning }
        data:
          - <<: *query
            model:
              <<: *model
              url: /dq/latest
              url_options: { method: GET, params: [{ key: stage, value: bronze_gate }, { key: metric, value: gate_status }, { key: fallback, value: "0" }] }
              columns: [{ selector: metric_value, text: gate_status, type: number }]
          - refId: B
            datasourceUid: __expr__
            model: { type: threshold, expression: A, conditions: [{ evaluator: { type: within_range, params: [0.5, 1.5] } }] }

      - <<: *rule
        uid: seongbun-gate-block
        title: The gate has blocked a batch
        labels: { severity: critical }
        data:
          - <<: *query
            model:
              <<: *model
              url: /dq/latest
              url_options: { method: GET, params: [{ key: stage, value: bronze_gate }, { key: metric, value: gate_status }, { key: fallback, value: "0" }] }
              columns: [{ selector: metric_value, text: gate_status, type: number }]
          - refId: B
            datasourceUid: __expr__
            model: { type: threshold, expression: A, conditions: [{ evaluator: { type: within_range, params: [1.5, 2.5] } }] }
