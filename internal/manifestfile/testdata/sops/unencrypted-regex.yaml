#ENC[AES256_GCM,data:NGRUD2h/8sfXe1gVd4cIRc1L4HeR5YVAGy4Hwfvs24rO/A==,iv:NO5y4+unkK2ig/FtNbTJwQ+Ga2w5tcw35mYmKAvHXU0=,tag:cRm4/DxHwDPpYZOiccAXCQ==,type:comment]
apiVersion: v1
kind: Secret
metadata:
    name: db
    namespace: shop
stringData:
    #ENC[AES256_GCM,data:v86Xn4YW8uAz2SYy6+opoIhxfA==,iv:UxZk4IeRtWBVksaODZOR7tok6yiOok+NgiWvjM4Uc9M=,tag:KvhQQvYuV7ziHqwtb5pmQA==,type:comment]
    password: ENC[AES256_GCM,data:8oFJIpvebw==,iv:SvPkwIBZ7d7E/tLSASI9aGfNyYPzXpjQde64YYgqwQQ=,tag:QGGjE/KvuiD+LlNmUlNgUA==,type:str] #ENC[AES256_GCM,data:/DeB3NXmgA==,iv:xp36uEqfQUl2G2a1AAb9zohy8dQnUUUri2wmqFKzE6E=,tag:lqEKEH30Sc/QiFqNJ1X5Rw==,type:comment]
    empty: ""
    looks-like-a-boolean: ENC[AES256_GCM,data:TbUU,iv:vO1h7ozENS5C62CNkuD8tV0cF5rNqPAm01sBAgXPgsQ=,tag:1NPCyRdYF9sHIL2T3p5rzg==,type:str]
    looks-like-a-number: ENC[AES256_GCM,data:Fz1W,iv:jwi2ObZRlg7PnG4EiQXqrfEJVOl3V6v50sspBgWibk0=,tag:k5dEJS8fCxrU8CXAoMrnEw==,type:str]
    values.yaml: ENC[AES256_GCM,data:0byDoSTrig7PTSDCWvP/gK/J4s5KBbkCzCjuyDDuzTd8EpGHQuLVlSs=,iv:hxAlMRbWffwG54o2S45J+087y4KHk3auJFTdf6a+sUo=,tag:y6AQZlrgPsPGv71B7Astig==,type:str]
data:
    token: ENC[AES256_GCM,data:r1+l5oKE3OyClFpG,iv:Vz89gHYYJ5L0J99N6bGlPiOtbj8eDkgVUO6Q+/gq2t8=,tag:0W7rLWIytCCkqQWh5eczYw==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBWNTlHbzh1QkFpYThJN3p2
            Mm1RdzZ4UGlhaUovVjlrdHNRYkRRYjRZRGg0Clg5WkNrMUZXQ3c4Mkppa0VEazh3
            MlJITmdoa3VLNVlmaUc4TjRpL1JlcGcKLS0tIFlaOUFlbzIvcFRVQzJuYVN1b1pm
            U1BETXNseW0xYUVhM05xK0E0TDU0b1kK0LTM5d+r7FXZULmg5RCWAy9sXYMp85zS
            Mb+t54vx5qc4uG7MC9UA5KvRvINNEeaJDg7CLy6UBNavUdH+AzHsXg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:ry0blZLrs57h7GB40Hm7W8dM+3HG+9esFDLz4L1fHw6jtlRXbfaMssejxQzzyXheeM6BnmsDxSiWrzIIhtjyua2Rtv4Bjz7BQ9lN3S6PPkNRJskUYA372OFmewmjlU0XyX4tbH9mvOJLIeI0UZGd5JsdEde6+dB6p+pupGGZBlk=,iv:xjhkG78rVM8IPxCQk8veGiQQ4H5faslGqb/yp9MOMn4=,tag:vwhJQZ0RFdZierY/q034Cg==,type:str]
    unencrypted_regex: ^(apiVersion|kind|metadata)$
    version: 3.13.1
