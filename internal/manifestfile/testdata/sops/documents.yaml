apiVersion: v1
kind: Example
metadata:
    name: types
spec:
    count: ENC[AES256_GCM,data:2w==,iv:oH13nWQhS7ekoyxAarkZYmtP0kg6JPcDZ+CCesjaSGs=,tag:JvRuT/n5Fs3H60G0GG59Eg==,type:int]
    ratio: ENC[AES256_GCM,data:QBinkg==,iv:jkv1tvQ/IvJ0gXz3qeJrTevZkKTEjbxXXF4BTjqUAf4=,tag:DcB4L/dD1/Pt+7D+Hr0m1g==,type:float]
    enabled: ENC[AES256_GCM,data:+cQTtw==,iv:YZLiidZNX4kFuyP+ZYkNFZq/q+1bocXquZHJSbp5N5I=,tag:+yo1JFZp2lNy6rOjCHK4tw==,type:bool]
    nothing: null
    date: ENC[AES256_GCM,data:y3bEytxZmTPD8uYm40rnd/94dg0=,iv:gq0Uid0RwyieH4g40aSdWLsez7qz7K2iDGntuMU5H04=,tag:O3bOGl25KjqS9Tyy41KDqA==,type:time]
    list:
        - ENC[AES256_GCM,data:tVK7AEOF1pB6nz6dLx5vOuVDcO5u,iv:HzjqPSURJAeuyfkDKs9aHwQsMq1T2iecc8UR2HhFXKQ=,tag:90+vBWvk+C4JQUb9mwG6xQ==,type:comment]
        - ENC[AES256_GCM,data:kWPDxx0Vsw==,iv:fwggGM/p7xcYgfIx9RX2YQoEySpvezU57He+52QQkUE=,tag:A+aF7HC49bk+mkWKr84icQ==,type:str]
        - nested:
            - ENC[AES256_GCM,data:aQ==,iv:Y2IXaEVg5ZORrPglk30iatScGycb3eqQc9OxYFje+38=,tag:yg5cXoees/ebb8FK/dYEgw==,type:int]
            - ENC[AES256_GCM,data:Xa9MugE=,iv:cjQYxl+XoQoowqQgcQqYkYEX2/u4Tfgmc7rYK7sL8I4=,tag:950t6SWYBxcOYaqHdcNZsw==,type:bool]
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
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBCZEJpWEJubmxLOEFpM2xp
            QUpscmNDTzJzTEJPRlNpVWZDK2MyMDBiM2gwCnd1bzQvcHRaNit0ZTA0b0tNREtG
            L015SURqcDBuRS9kZFZNaDZLNEEweWcKLS0tIGdrVVVGN0tvZmE2TitjajNhZEgv
            aEJvM3VuUXRVYlVvSnBFQ1k1ZVdIRmcKO367Jk/rSLr0hWfngZSv2sCAGratqXiH
            pdhuFUpF+Z7JISPtSpyBdhyezV0KobcldIGEo6h8VjoeJAHfFaK5og==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_regex: ^spec$
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:Glf0x9Da0hqMetP2lkCxDLpIFFGg6p5QlYCwTK7sg1Ay0mlMvX/H4+ydz8v4Uh7zKMaRt0cmfsEWvz3xoqqe+SmN26AV4pdPtlpzfTTqj5y+WWWRQCzDn1bKo75z9DORmLjsM0Jblvb2iJlyThv5mN1qEgSnJNnqOFp/2Ia0SDY=,iv:Y9wR7PJ13a7eEJ3zj90S/yuwZ7HYNRyyKAProW1Wxv8=,tag:E0b4EQLY7d6b5KnFNTNvxw==,type:str]
    version: 3.13.1
---
# A document with only a comment.
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBCZEJpWEJubmxLOEFpM2xp
            QUpscmNDTzJzTEJPRlNpVWZDK2MyMDBiM2gwCnd1bzQvcHRaNit0ZTA0b0tNREtG
            L015SURqcDBuRS9kZFZNaDZLNEEweWcKLS0tIGdrVVVGN0tvZmE2TitjajNhZEgv
            aEJvM3VuUXRVYlVvSnBFQ1k1ZVdIRmcKO367Jk/rSLr0hWfngZSv2sCAGratqXiH
            pdhuFUpF+Z7JISPtSpyBdhyezV0KobcldIGEo6h8VjoeJAHfFaK5og==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_regex: ^spec$
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:Glf0x9Da0hqMetP2lkCxDLpIFFGg6p5QlYCwTK7sg1Ay0mlMvX/H4+ydz8v4Uh7zKMaRt0cmfsEWvz3xoqqe+SmN26AV4pdPtlpzfTTqj5y+WWWRQCzDn1bKo75z9DORmLjsM0Jblvb2iJlyThv5mN1qEgSnJNnqOFp/2Ia0SDY=,iv:Y9wR7PJ13a7eEJ3zj90S/yuwZ7HYNRyyKAProW1Wxv8=,tag:E0b4EQLY7d6b5KnFNTNvxw==,type:str]
    version: 3.13.1
---
apiVersion: v1
kind: Example
metadata:
    name: second
spec:
    #ENC[AES256_GCM,data:b7smEw+1x+Li,iv:6CrnszNgccdhEscJeD6jj2SOwcim1K4nafjEoazjtaM=,tag:/IhzQOsmXL7bbLFFf+VtTQ==,type:comment]
    password: ENC[AES256_GCM,data:Z4wcc3VYlg==,iv:ju6ZI6DbugNEiFrHXdiaXEH2wqfbP+rTiluqzhZ3swQ=,tag:TPxhkUmUlEJxhcL683ngig==,type:str]
    user_unencrypted: ENC[AES256_GCM,data:/VtcP3Q=,iv:TaIfAm3Ia7fI/Iwby3xhX6JbPqYyecEXZzNa5/tTQIc=,tag:+kx43zK4w3KlElJRZCn/fg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBCZEJpWEJubmxLOEFpM2xp
            QUpscmNDTzJzTEJPRlNpVWZDK2MyMDBiM2gwCnd1bzQvcHRaNit0ZTA0b0tNREtG
            L015SURqcDBuRS9kZFZNaDZLNEEweWcKLS0tIGdrVVVGN0tvZmE2TitjajNhZEgv
            aEJvM3VuUXRVYlVvSnBFQ1k1ZVdIRmcKO367Jk/rSLr0hWfngZSv2sCAGratqXiH
            pdhuFUpF+Z7JISPtSpyBdhyezV0KobcldIGEo6h8VjoeJAHfFaK5og==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_regex: ^spec$
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:Glf0x9Da0hqMetP2lkCxDLpIFFGg6p5QlYCwTK7sg1Ay0mlMvX/H4+ydz8v4Uh7zKMaRt0cmfsEWvz3xoqqe+SmN26AV4pdPtlpzfTTqj5y+WWWRQCzDn1bKo75z9DORmLjsM0Jblvb2iJlyThv5mN1qEgSnJNnqOFp/2Ia0SDY=,iv:Y9wR7PJ13a7eEJ3zj90S/yuwZ7HYNRyyKAProW1Wxv8=,tag:E0b4EQLY7d6b5KnFNTNvxw==,type:str]
    version: 3.13.1
