global:
  okdp:
    ingress: {suffix: example.org}
    certificateIssuers: {selfSigned: {name: platform-ca}}
connections:
  orders: {contract: database-server, description: dropped, host: pg, dbName: orders, secretRef: {name: orders-login, key: dropped}}
  legacy: {contract: database-server, host: my, dbName: old, engine: mysql, port: "3306", tls: false}
  store: {contract: s3, apiUrl: "https://s3.example.org", pathStyle: false}
