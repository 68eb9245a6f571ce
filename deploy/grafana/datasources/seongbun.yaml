apiVersion: 1
datasources:
  - name: dq-api
    uid: dq-api
    type: yesoreyeram-infinity-datasource
    url: $DQ_API_URL
    isDefault: true
    jsonData:
      auth_method: bearerToken
      allowedHosts: [$DQ_API_URL]
    secureJsonData:
      bearerToken: $DQ_API_TOKEN
  - name: Loki
    uid: loki
    type: loki
    access: proxy
    url: http://loki:3100
