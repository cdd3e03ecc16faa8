apiVersion: ENC[AES256_GCM,data:dz0=,iv:1NbvOy6bEo0qlYtk42L2NnlKS8liB9XiSdOYS4epPEc=,tag:ahzO6DLm9e1lM1ovAGr2EQ==,type:str]
kind: ENC[AES256_GCM,data:iPv2qauSFA==,iv:2rXUbCL4PUVkuHAhWjxZZecxU6WkrRQp1FcbdVT9C9Q=,tag:ZQSGDOKIWB+0NcZhowBt1w==,type:str]
metadata:
    name: ENC[AES256_GCM,data:XreXdh0=,iv:4mgWsBnPLM9b+j3lUTJ1gdnPMEwi8d9OUznZA3k6bcg=,tag:61JU5UBcb/wm5+vcAo13Qw==,type:str]
spec:
    count: ENC[AES256_GCM,data:EA==,iv:EqW8XmhE+yenHr0LVTMo5khCWyGto9fP/Z8ipqP5uc8=,tag:5XWMV+xaZIEpNfAh3VQl5g==,type:int]
    ratio: ENC[AES256_GCM,data:PoIS8A==,iv:xAE1S5S25yCUPCg8q6InvQhyn5J/Vkn9DhT8GxwcxJg=,tag:Vc6E6ym0UeSQcax4pWaqcg==,type:float]
    enabled: ENC[AES256_GCM,data:a0KmVA==,iv:FAt0UJjFnxtLZut5QfbD+bxV/vcgfd7k97Q9BzeIW/I=,tag:UQ/jRa3L3YZmsZgLVFhWQg==,type:bool]
    nothing: null
    date: ENC[AES256_GCM,data:S9A9lU97tEyzeIY/ieFUL0g7U8s=,iv:xqlq1ZeQ5CBClBANKJbV5dUxpNRwSC3WsPHQ9g1Z/wI=,tag:wB0sh5itUbZG04/rAWMOhw==,type:time]
    list:
        - ENC[AES256_GCM,data:0xG+cyUY2r7LNNRO4+DIB2wEQwVn,iv:SVeaXyv103+el8bJziy01w6LWMK0VV3qk0wnimv+0vM=,tag:nq7JQ7jg1oUOBz2Q0AjRUw==,type:comment]
        - ENC[AES256_GCM,data:fsta7MyKDQ==,iv:0D++a+AEyliyAMu6HHSost7t40daW7RSr3oDDqFc7Rg=,tag:cv8VIMAvCFwt6sRI9rooSw==,type:str]
        - nested:
            - ENC[AES256_GCM,data:ew==,iv:SVPeAAVrSEtU07FkosZsYjeUFDlClSU90cgg1G6YNik=,tag:AsVzM1L2WD1PlxfKxd/duQ==,type:int]
            - ENC[AES256_GCM,data:gAn7sng=,iv:oeQj+gHPwnhrIcDt3tR8dM9dAKB5V3AUeFO3O+rH3vo=,tag:56dJUlgeZTn3BEsqUPOxrg==,type:bool]
visible:
    count: ENC[AES256_GCM,data:3Q==,iv:dQ0zd4rgSrzH7VNUomVlqpnB/eOl/JMzUBkuDocov8U=,tag:HFd9vQZDrtyUzwS2aFP5eQ==,type:int]
    ratio: ENC[AES256_GCM,data:2sqL,iv:f5r6ovQ5m7Ttx/kGswGmJePK4bVS8mwOlLoZXWbkDVQ=,tag:UlWmZ3VN6c0sflzNeeaF4A==,type:float]
    enabled: ENC[AES256_GCM,data:vmwFCcQ=,iv:SlQJHNCa1TnP+e7ySuPqrbxjvFHv4XsMjxkw89EAmnE=,tag:QVQG85trBOTv5iS0eAK+hA==,type:bool]
    nothing: null
    date: ENC[AES256_GCM,data:gRIk63zzfIUv3AZ6LzUwwQj5y6k=,iv:Ixbgk+1cTOL7khWQthEu9owPixsKaCeWsjDSfl/rPB0=,tag:DbBoxu8FKb0iK0Y0gKy5Bw==,type:time]
    empty: ""
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBsc3B3STgyVjFtMHAySXFE
            WXFlWnJSd2FEMXpValZZWTNzK2IzWVU3ekNJCnhSbm0zL01DbERLNlp0YTdMand5
            SzQyaXJWM2s4eC9FcCtDMTlxU2dtalkKLS0tIFRsT1BtN0tBQXRBVDRPc1V0RDl0
            V2xsZmZkYkpUNkg5dkNvbHBjcFpwOEEKzWyA5qpO+VQHEWfusiWPbwGjK4e45GtQ
            8xzYVTazzIBoTbS0MYhpYYNf3YYwykjMjSifLdWiSoLwMncyoM/6mg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:zkk1iqYfURhHrdKAgPbK8PIKD9OIgubbguoRR9UrFM6OLqqkHv8q5/BJeMjyq1zZ1trvHXcIjf8Hk6zUX/SyPd83hulR29skLKUJ9r3BhCD56TUCr40BdgyqYo0RLqyvr3HvCeqWnqP+vygdxni1DRVGeRjNSuPgOEtR13peL1A=,iv:nXWnGOOWltTB/Y/gLzrCuXrvhbNoiBKfDHAHmN+J+14=,tag:SOJsu/AG4CNG9IQD7WUFuQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
---
#ENC[AES256_GCM,data:X5psSrFoUXDvDip58r0bSmkC1gfP//wXqSyFVPNRGRU=,iv:psU1u2Ba1+bYArRL8Q2OSugF6lZbi2x3sEbCznsNLrI=,tag:ASSfgN96LxoouzXxBWvtQQ==,type:comment]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBsc3B3STgyVjFtMHAySXFE
            WXFlWnJSd2FEMXpValZZWTNzK2IzWVU3ekNJCnhSbm0zL01DbERLNlp0YTdMand5
            SzQyaXJWM2s4eC9FcCtDMTlxU2dtalkKLS0tIFRsT1BtN0tBQXRBVDRPc1V0RDl0
            V2xsZmZkYkpUNkg5dkNvbHBjcFpwOEEKzWyA5qpO+VQHEWfusiWPbwGjK4e45GtQ
            8xzYVTazzIBoTbS0MYhpYYNf3YYwykjMjSifLdWiSoLwMncyoM/6mg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:zkk1iqYfURhHrdKAgPbK8PIKD9OIgubbguoRR9UrFM6OLqqkHv8q5/BJeMjyq1zZ1trvHXcIjf8Hk6zUX/SyPd83hulR29skLKUJ9r3BhCD56TUCr40BdgyqYo0RLqyvr3HvCeqWnqP+vygdxni1DRVGeRjNSuPgOEtR13peL1A=,iv:nXWnGOOWltTB/Y/gLzrCuXrvhbNoiBKfDHAHmN+J+14=,tag:SOJsu/AG4CNG9IQD7WUFuQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
---
apiVersion: ENC[AES256_GCM,data:49c=,iv:2BwR84oVdoX4rygQ8k4FHZAowSCY4ICth5HSJ6PJGA0=,tag:hyOvx5euqaLWrJ+qWYogjg==,type:str]
kind: ENC[AES256_GCM,data:1ky48Uh/3g==,iv:0LzW52JH8tEeqfoUeRFfMUmRe3TFFkhKCHTYsCBpl7w=,tag:F4C6mDbWYidh/CXPdnv0zQ==,type:str]
metadata:
    name: ENC[AES256_GCM,data:DxmqTFy2,iv:oUctoynGIzI2uR68bK6TonjpsUnFA5MluL3LR4NqfMk=,tag:xBqN9piXg7qQ9533JuxXWQ==,type:str]
spec:
    #ENC[AES256_GCM,data:hbEC7PP1AAIA,iv:xSY2woKCYN4ZB25JmuIk1w8+74LeEnusK9DBwSoZpnk=,tag:Sc+ZbajMMa4pKD90EUn8cA==,type:comment]
    password: ENC[AES256_GCM,data:xn8vrC6LTg==,iv:+iPdJfx2oYiFtsq68xLXdI29unvoOCBd8ZwZplXWN6Y=,tag:7TL8C8ZnARSCu7c3rWdulA==,type:str]
    user_unencrypted: admin
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBsc3B3STgyVjFtMHAySXFE
            WXFlWnJSd2FEMXpValZZWTNzK2IzWVU3ekNJCnhSbm0zL01DbERLNlp0YTdMand5
            SzQyaXJWM2s4eC9FcCtDMTlxU2dtalkKLS0tIFRsT1BtN0tBQXRBVDRPc1V0RDl0
            V2xsZmZkYkpUNkg5dkNvbHBjcFpwOEEKzWyA5qpO+VQHEWfusiWPbwGjK4e45GtQ
            8xzYVTazzIBoTbS0MYhpYYNf3YYwykjMjSifLdWiSoLwMncyoM/6mg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:zkk1iqYfURhHrdKAgPbK8PIKD9OIgubbguoRR9UrFM6OLqqkHv8q5/BJeMjyq1zZ1trvHXcIjf8Hk6zUX/SyPd83hulR29skLKUJ9r3BhCD56TUCr40BdgyqYo0RLqyvr3HvCeqWnqP+vygdxni1DRVGeRjNSuPgOEtR13peL1A=,iv:nXWnGOOWltTB/Y/gLzrCuXrvhbNoiBKfDHAHmN+J+14=,tag:SOJsu/AG4CNG9IQD7WUFuQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
