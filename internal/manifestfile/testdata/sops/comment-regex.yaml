apiVersion: v1
kind: Example
metadata:
    name: types
spec:
    count: 3
    ratio: 0.25
    enabled: true
    nothing: null
    date: 2026-01-02T03:04:05Z
    list:
        # A comment in a list.
        - hunter2
        - nested:
            - 1
            - false
visible:
    count: 7
    ratio: 1.5
    enabled: false
    nothing: null
    date: 2026-01-02T03:04:05Z
    empty: ""
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA0dkNGOEkwT1pCd2RXSVU1
            bWZwWG53bnROTzJNNDR4QXlXSWVXNDZEQlE0CjRLeFhnYmVSOVpIZEhqVVNaOTRQ
            WE9CWUJyQ1BYeVgvV3NaVVNRaHlIVmsKLS0tIHRIREZGY3E2dlM3dHZ2OXRQd0F5
            ZlVrMDZNSHRIM1IyNlF6Q0JoaEorZVUKgJL+OVYuIMEL1QOfJ82qSTzVi+/bHxYl
            5lISTrsZohzibjHO/ckdrHJ+297r9yCeiYpiKxLqRXUwwhAxcInUMQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_comment_regex: sops:enc
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:TEBGFcXLTxGJ+Ig91YRrGDnlSPRfWtoeWHuZnXuK7lgpy8YT6kd5cm/csNp11R2V4ZLzu/0Wp6gtmqfGySL2Cgs0O3RvlN7dVEgmsgYQRnCsA+7fJz/QSQdVHBuU2xNHlwbMVcMRaI6pCubRADs5eKbKuL0I2VGbD0bGEIKiw6g=,iv:oRdqSGuf936d7zmQd5yVUrUhdMQnTk4lJATN2UCn7RY=,tag:7pfLrYeW3wXVMVJwCjQxqw==,type:str]
    version: 3.13.1
---
# A document with only a comment.
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA0dkNGOEkwT1pCd2RXSVU1
            bWZwWG53bnROTzJNNDR4QXlXSWVXNDZEQlE0CjRLeFhnYmVSOVpIZEhqVVNaOTRQ
            WE9CWUJyQ1BYeVgvV3NaVVNRaHlIVmsKLS0tIHRIREZGY3E2dlM3dHZ2OXRQd0F5
            ZlVrMDZNSHRIM1IyNlF6Q0JoaEorZVUKgJL+OVYuIMEL1QOfJ82qSTzVi+/bHxYl
            5lISTrsZohzibjHO/ckdrHJ+297r9yCeiYpiKxLqRXUwwhAxcInUMQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_comment_regex: sops:enc
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:TEBGFcXLTxGJ+Ig91YRrGDnlSPRfWtoeWHuZnXuK7lgpy8YT6kd5cm/csNp11R2V4ZLzu/0Wp6gtmqfGySL2Cgs0O3RvlN7dVEgmsgYQRnCsA+7fJz/QSQdVHBuU2xNHlwbMVcMRaI6pCubRADs5eKbKuL0I2VGbD0bGEIKiw6g=,iv:oRdqSGuf936d7zmQd5yVUrUhdMQnTk4lJATN2UCn7RY=,tag:7pfLrYeW3wXVMVJwCjQxqw==,type:str]
    version: 3.13.1
---
apiVersion: v1
kind: Example
metadata:
    name: second
spec:
    # sops:enc
    password: ENC[AES256_GCM,data:tKseSIxNrA==,iv:kM5dFDKKsQ+3PdMIPYgFMh9XgCPDAd9BRU1PwyGumcg=,tag:wNvVphiGeVMB72EQKeDfHg==,type:str]
    user_unencrypted: admin
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA0dkNGOEkwT1pCd2RXSVU1
            bWZwWG53bnROTzJNNDR4QXlXSWVXNDZEQlE0CjRLeFhnYmVSOVpIZEhqVVNaOTRQ
            WE9CWUJyQ1BYeVgvV3NaVVNRaHlIVmsKLS0tIHRIREZGY3E2dlM3dHZ2OXRQd0F5
            ZlVrMDZNSHRIM1IyNlF6Q0JoaEorZVUKgJL+OVYuIMEL1QOfJ82qSTzVi+/bHxYl
            5lISTrsZohzibjHO/ckdrHJ+297r9yCeiYpiKxLqRXUwwhAxcInUMQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_comment_regex: sops:enc
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:TEBGFcXLTxGJ+Ig91YRrGDnlSPRfWtoeWHuZnXuK7lgpy8YT6kd5cm/csNp11R2V4ZLzu/0Wp6gtmqfGySL2Cgs0O3RvlN7dVEgmsgYQRnCsA+7fJz/QSQdVHBuU2xNHlwbMVcMRaI6pCubRADs5eKbKuL0I2VGbD0bGEIKiw6g=,iv:oRdqSGuf936d7zmQd5yVUrUhdMQnTk4lJATN2UCn7RY=,tag:7pfLrYeW3wXVMVJwCjQxqw==,type:str]
    version: 3.13.1
