# The login of the shop's database.
apiVersion: v1
kind: Secret
metadata:
    name: db
    namespace: shop
stringData:
    #ENC[AES256_GCM,data:ooKpmsXtVgpDewC0jP4A+6AUHg==,iv:1AryWKx+9H9ZOPqAQhHqhVE8OuZqDNfMvn+kGOdPtz4=,tag:91uuY569AZ+dcSG221Iorw==,type:comment]
    password: ENC[AES256_GCM,data:Vb4fwZ1KeA==,iv:8+Inh9p3XcRSk9klUrE6nv3eV36mXhkUu2OdcFceTk8=,tag:LcPjVHeSBeEP+miHLLzlIA==,type:str] #ENC[AES256_GCM,data:sqGp0QePFA==,iv:frnRV+nIRLbumST4iHEYdjNkiPaqU1+ngLZrYT50PjQ=,tag:hObBi937XEePIgC0l4natA==,type:comment]
    empty: ""
    looks-like-a-boolean: ENC[AES256_GCM,data:2AQF,iv:Dm/ygqnKD8gdkw7csIUJGdOSghvwnA/0VnE8p4G/MGY=,tag:8FY078xVB0pHDa1UXPizYQ==,type:str]
    looks-like-a-number: ENC[AES256_GCM,data:hxIc,iv:ss28kqhdt3/Qga+rPTU0D+HaFIn6S2nM1ZIZmoCVdaY=,tag:U1+GV2psE58b7H2pTealCw==,type:str]
    values.yaml: ENC[AES256_GCM,data:njBKHNxb0QahH6DPcetikQcTOFQba6ZDDNEQXA2u45oGwPH526EMCpw=,iv:MhL3nUlvbWSrdOjF4Wcuu9KZT9dEZQ90jJT6BD5rofc=,tag:9UNyycxjrZXcfEn1OpUKnw==,type:str]
data:
    token: ENC[AES256_GCM,data:PFCe2LBp8rVq0ra0,iv:+YzUFhr+XMr2jxt3XmpkoJFHnU/5kFyepThcFqD4vTM=,tag:Tyn9ioPTJOO2c44/WOZogg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBxMHFaNUJqdzBVUUtpNkdB
            NFN6SzdlWTdFVkpsdGZGWkhCUUlzTCtrdkFrCnBzTnNwOHJwTDFycEdGQVUxYm4w
            WnZCWmlBQTJseXUrZU9CSGxHMk44UnMKLS0tIFloZXp6T3VhMDV6bmZRSUUzeHRT
            eGNQQlNnVVdUbFVTekQ1bXY4dG1UMmMKVVHyGAOvsw5jNv/Qn25SaLlOD9GD2cm4
            IHQTBaPyaWQv9p0LkaSiEJhtcJnUrBiVK73b4/Yw64phBaKb8MM8KA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:6pT11f5TFtWZS5PoE+taz0zTJJpsAYIuHDDQpIK01ZY8+THRS18LPoSySUI14e98Bul8FbdYae/LQnn1+hQuzpg6FcipVym6h17SbMzh5FXKLcs1AgiuAU2i7b6IhshWPDQdyMIqLKXJGz8IlaOVaL9cF1YKC4034X/5C2H5MBk=,iv:7rYsgSoEFdiUkCdUs4nCt0o2k4+YUmNxM6CCmc+lNwY=,tag:uq/lTcqg+wcVGes5t4eMbw==,type:str]
    version: 3.13.1
