# The login of the shop's database.
apiVersion: v1
kind: Secret
metadata:
    name: db
    namespace: shop
stringData:
    #ENC[AES256_GCM,data:S5VH3JlmrFR8hz/vUt1a3ou0KA==,iv:uyBGyB9ApEYL1/VNPpKnIncFzfrV9Pw4b5LnYqkUnn4=,tag:UntZK9HMSgrf/Kq9dJKJmQ==,type:comment]
    password: ENC[AES256_GCM,data:RyBckc5BPQ==,iv:2Q5UNuq99HnJGJWhXnZ76pELx0fEQYiEcuTOT7/NdN4=,tag:z/ciQq9Va6Z07CavKc5WyA==,type:str] #ENC[AES256_GCM,data:9eWmXZnK1w==,iv:MzHsx9LaknNiDeAJsUA1ByPibw+1Focy57PX81jd6M8=,tag:td2ptIXSA1+AQC/PUWy8sA==,type:comment]
    empty: ""
    looks-like-a-boolean: ENC[AES256_GCM,data:eBrp,iv:DD0EJIXA1qa4hh0OcEqXg3Fw8r2muYwy+kjLdk0nlgU=,tag:ldv/mh/hJYWdvhftyh0Upg==,type:str]
    looks-like-a-number: ENC[AES256_GCM,data:KVAV,iv:ZCWDs+iUKT2lNgErgcnVu9EdY0913SDSE3CYjIIEBkM=,tag:hjOWAwdas4udifdUzjoXdQ==,type:str]
    values.yaml: ENC[AES256_GCM,data:lxIgnz6xCu2AVapHqYHreoQkdmibQnQgvSvk4du+V37pt/8TfXJNjjs=,iv:vmsGCHyzQAiPN0jbxhl7tN7WiJ4xQue35sS77d5acFc=,tag:V6GhOrHw2pT/eXMMHYTy3w==,type:str]
data:
    token: ENC[AES256_GCM,data:Iyu68dKzH5QAjOww,iv:qwwqCk3m9HLoZAHqmha86DcRZ7alZ7DaRBK24TzHbFY=,tag:E6xfsZ2+vt7qj4DgeU5r3Q==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB5ZzZTU045VlVFaitKZm84
            VFBpMExsWExYUlh3eUVmaXFDbi9lTmY5UVFrCmYwcnJWQXZNTTdKeFNtanh3R3lr
            TlpCT1ZPbC83RVJMeG1ZR0ZaYnIzbnMKLS0tIG1QczYvVHpwVnBibjM5WTlHTENP
            WUZFL0lqejFoRG5nbGlIZ01BRlhVSlkK51zt8j8gqOjXFicq+5APj3+0wcC1rYLL
            ZV8j3ATPS2tLTr8pm/CY5XrlLqSoQM9tqhIfxkY0RPPp1L3729d4AA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1c5e48r60fgklymwldv0q7ccwzyee8fwcdpdap37mf72eqq2upplqk5wmzf
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBnUnhpalVoS0l4RElCa1RF
            aVhYTWhXT2JIQ2pkTFBEeG1EazdkemNDWlVBClVON3lCSk9LR21kZkpzV0N2K1ky
            dk4yOGRzZ08rVVNhTUJCTGk4L3lMOEkKLS0tIHR4Uk5oU0tUZ1NvS1pTYW11Vm16
            eFI0V1diL2h5eDdoV3hnUld3cndnM00K1eqVbK0dMYJnnKz/YgpX+PK5FVTAW1Lm
            SBz9DnpNb8RMj/YuzQNFC42Q2Q7PifDbXBtj+p15RdCOlW8U937Aew==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:QJMNpvGPxG/htUjVSn6b/Q0AHynNN1wa2Ml3TwpS/WusqiqOaI/+6wAJTwENkZe3j8EIWx/KtGlnFa9Gm2sLfdeNxNh+CjN9+K58aqBYJSLu8eHhVVYsQL2l03RT+ZWdXDkeSFm8latxE6QaJkd7THAJa/PSVA6cN3opOUm4mjM=,iv:Nz+mTKht3O45+M4jRkxA61f8wS2ONrXN5w7lWCbVJjw=,tag:ahBt/EGPPBGNRb5jh2XcuQ==,type:str]
    version: 3.13.1
