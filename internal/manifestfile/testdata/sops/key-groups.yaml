# The login of the shop's database.
apiVersion: v1
kind: Secret
metadata:
    name: db
    namespace: shop
stringData:
    #ENC[AES256_GCM,data:4zCCRhpLGa3AtsTjWtogstsY2A==,iv:VvzpMuwV+9CX0ynxhcHxly2c3ZmbIS24C1npICb8F6I=,tag:ZopdGTJa6Ez7PhtvEUjTzw==,type:comment]
    password: ENC[AES256_GCM,data:siKMNnzUoQ==,iv:8nHPWYB15pCI3AT2qf+Ef6YohLslF6cqd/6pUuMEyeQ=,tag:/Oy6zrLHYkWgDJcl8INLeg==,type:str] #ENC[AES256_GCM,data:oAOtYLCykw==,iv:LyyW/Dw9mdOVSZ7bIyKZI4vYhEmCfp65eyNh0RIgDhE=,tag:my+Ueq5D2B4QvsVSi4RGEA==,type:comment]
    empty: ""
    looks-like-a-boolean: ENC[AES256_GCM,data:qBbw,iv:FEf6OwHbf4EvCnF967df73NU+4mWMuS04o7litjdP8E=,tag:MoF2ohwBL6vOMopr+grTRA==,type:str]
    looks-like-a-number: ENC[AES256_GCM,data:84wJ,iv:LSAi1Y9z2s6uk83UULTVGJwDAb5pPzmIN9GeqJMWKaA=,tag:oNbNbDVK2+0uoF/k3QXg9Q==,type:str]
    values.yaml: ENC[AES256_GCM,data:dy0gFbz5ObjhNqdoS/VMnASnGw8kfGaYNmxIdR7K9uZxKrxMy8k5LDk=,iv:au7jK8C+9FUN8By6PScZrlmxk7D2s5oLa3vo874CKlY=,tag:jZalWNhXsu7XWQzWRl1tsw==,type:str]
data:
    token: ENC[AES256_GCM,data:FTci10KsAMjSH0Pt,iv:To05UBvPukFeedxYxfM0k3yMJbqIGHCHpAvwsj+yaMs=,tag:nSlE53Bn1GJuW8CFACjDIw==,type:str]
sops:
    encrypted_regex: ^(data|stringData)$
    key_groups:
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBpN0tZWW1JZ2M3VTlZSzR4
                cjcwTEJBTzlYMXozQldxR3E2MEVxbkhKaWg4Cmwxb3BUdGVGL01FNWtNMWlYWjh1
                UkFjTEIzNXRtQkNtM0EzdGRaeVpyMWsKLS0tIGJoekx6WkFRUm5RWUdhS3YwbHJl
                S3JZM2E0T2ZlTnlEOXJJd2hrNUlGNXMKoPgVLenqgf+shx+f0z76z6SrRwHc5gzw
                uuhAr4yeWC0VwCBjQnmdlSS3x9tRvzREuH7l67G8bBPOg2RKZ/VCtj0=
                -----END AGE ENCRYPTED FILE-----
              recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
          hc_vault: []
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBTZGdwK2ZZblkwYWMwU0ZX
                M2dETG9nREVOQ2lXSUNyOWEvK0NNOTNNdkRVCmJIVnVJNDd3RURmcm5FSy9sdE1h
                MnEwb21ITjVkRWRCQXNFTUUyaks2bEUKLS0tIHFrRGtrSW1XY3pnSFRMR3FSbzB6
                SUtXWjQyZFNwYTlWb2ZMbnRQQkFMS3MKAk0RVI5PfVt9ifwsY9VbCeW3wN98hL9H
                8GPX4xizDobn2omEa//leePRFYCb0OYuB1CCVQx8Se0Hf5vbweyp/Bg=
                -----END AGE ENCRYPTED FILE-----
              recipient: age1c5e48r60fgklymwldv0q7ccwzyee8fwcdpdap37mf72eqq2upplqk5wmzf
          hc_vault: []
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:6X58EI6xBpvxQ4na7KBG5+kb0eec96dX6iXIURRB853rQfJDjOxwdk6kQgDETwOytRwTlnrxxQe4H6gWPEuxaGjvoR+TqzaXAuBV/q1WIoYnXPiWjW817qYRhpm7/XUZ59Fty7XN81VlhA1512ES3VfuHs+CNLf35tq9uh27zXw=,iv:4M53WEnodCQ6nigR5hLiOB7Up2WkGfGUo1OYigsdhsU=,tag:FaCwUsgHu4fGn5PZWCdA8w==,type:str]
    shamir_threshold: 2
    version: 3.13.1
