# The login of the shop's database.
apiVersion: v1
kind: Secret
metadata:
    name: db
    namespace: shop
stringData:
    #ENC[AES256_GCM,data:xgfV3vSkLaCl8IDK+CG38FIvtg==,iv:l4wDzfwTzPbjZtSK5ElY4KwSeFsSk4wYvfaVVaMLU6I=,tag:hkbnd7KSru0QX2GrfsFZGQ==,type:comment]
    password: ENC[AES256_GCM,data:y7fTHJnYnw==,iv:cMoLDJTx4NQT6ORZMmy0mekEv7bTLaTSHATFzSGRhDg=,tag:lnt19oAMQrxzLsfQZnEdGw==,type:str] #ENC[AES256_GCM,data:U4+agXwtsw==,iv:sHp/x0v3VM0E357ns2kI9BKg7IZj9AHjLnWb0FOH3Oo=,tag:0mO00jg0FaaRD3CrynGq/Q==,type:comment]
    empty: ""
    looks-like-a-boolean: ENC[AES256_GCM,data:QrPS,iv:ht3PZQ+mP20iFgSEKPE4AmG6A1fv2WphENN3+PvmDtk=,tag:IBzTfX9Vcabprjzn0WrCLA==,type:str]
    looks-like-a-number: ENC[AES256_GCM,data:7+ua,iv:P8rqQkpQ1KmIHBjJIL51pGiI0v9rK1pycUaWxIkObQ8=,tag:wEmvwK3q51zC8G00lsuvnA==,type:str]
    values.yaml: ENC[AES256_GCM,data:aXoDxlVu3WthdJfdnZdcP5236h6S/Zj39QTzeroXRF/s68rS+3P9+EM=,iv:ajeOvC3mpFa8rp9maQ3Fqfb4Oio8660j8lCG8zQkN5E=,tag:ahbTybeBzcqo80PfEjPZJQ==,type:str]
data:
    token: ENC[AES256_GCM,data:ZoMsENCOnR9cX0RF,iv:7AeII8pEtCywoubb8T46Ympd+uEcFpLxIm8aENeZSxs=,tag:7e8gaf2m6OM+1YXbKoDbaA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB0VVllWG8yeG5sTFZZMWdz
            R0NnN3hvTlc4QkdBNkd6WWl0V1FpN2Z0RWc4CmlyUVdDOTYrbU1yTkhiWDN3Um01
            SDJlcmpWazFoaFgzaHhOR2h1cFlrdmsKLS0tIEhqRXBoVXc2c3JQMitkVkNtRWNw
            N214NGFkRVFyQTY3aFRhVU8rYWh2ejQK8FSbVwCU2tJc7lbwxd34RWh6zybUlsD5
            5WHGptET4HCik7kbqzS7NjPJKbBwVH4w2mWIACM99G0sVd7Fxtmvpw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:Ilma5GNheoXP0myUgyi5FknhzEKzjTIZvWkpqh+Ghxx0owgPjx94c6AdZXcYQJqGUMQ9T4t/9lxkSaLFs1edEyV0/EVqAx21zGIEGu07dFjsOz3HNILGfuWmiiX0pJAIlXekwGm3qu9Bqn+dTdwQGqkoEVHUMbJJT9bG9eN4SYc=,iv:L0t9fYVaJtoE3Kyo9/YN9D4Jd07qaN7YMFv9b1AZ+i0=,tag:AfYLz8nAgC7p8aTOZg42hQ==,type:str]
    mac_only_encrypted: true
    version: 3.13.1
