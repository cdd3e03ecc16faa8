apiVersion: v1
kind: Secret
metadata:
    name: sops-values
    namespace: NAMESPACE
stringData:
    values.yaml: ENC[AES256_GCM,data:doEJ7nqSpIXXVUXn+E9o+GDauWEQtbAXBFw=,iv:3NYefjMiwTMQIMP5dIC4Dgsjnu47esF7VqaUTqM6M9c=,tag:cZ1skdom985QJJ5DTRbPeQ==,type:str]
    password: ENC[AES256_GCM,data:g7J87v/LJiLkMzCphm5aDpYWTiUw,iv:YVlAG11d/XtiLIb6VRxN7//fz16R2LgBQo6LeNYb/BM=,tag:nf3L6ewrFe1E1uZreQXdew==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBTcFVjZVhVSW5CRGZuS2hY
            Q0FNaHRrY2NNcDRHdnJ6ZFltcDBjSEZrdUE4ClIyRGhZcFVLL2I3SnpVdXpYcS8x
            ZTVnWXJYdjdzTTEzV1JCRlJreGZ4YUkKLS0tIE94WnFuT1BDRFlWZ1dZVFk4V3lz
            bUF5WjlQdXdLQkVWazRpS0ExVk5oRE0KolSzOqlg5TAT4mVzXHGAma5Bpoi4B1xd
            hRoWyPl0qg4u8E0Qwp83F7Gi5dKb6MzxWO9DDRMqp+ZLb/CuDZoyQA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:1TN4+brzG8tdWeXxMcnflh2ajgZoujuZawnVIQpopztu8o4WZms0AZIfwxE4hy9vjfaqfZLMOeUxEhcfRakt+Qd00YHDNuG+E2Is84ncE/d0iRA7OSz2n8zX9wSI0IyTzMw9uvcU79NikXrF+JPuprmjN+sKLcswBLdaKWBlN0k=,iv:zroxyFy3QzAzvyKaeaz5DW95XROssObTxUYdgODNmeQ=,tag:N3ZQ7iLESlSDbZCmhYjGKg==,type:str]
    mac_only_encrypted: true
    version: 3.13.1
