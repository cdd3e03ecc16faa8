#ENC[AES256_GCM,data:pg+xZ/KJS66YUNiCFp8801zgqOF5LLS5BCBqVugEmyDfpQ==,iv:ZH/dgp1zGlWpJLIYOESTx0iMe7T4fzAL9r7mtBT5ZyY=,tag:QHYCWnkMlvMt9eAWdgCcYQ==,type:comment]
apiVersion: ENC[AES256_GCM,data:zLo=,iv:ixZfUemR7ue6ukTCURP+rkzRVp9kLKNFNYiaEGDgp/Q=,tag:eJ4LUivbVvKl3ys0OI5rNg==,type:str]
kind: ENC[AES256_GCM,data:B3JZc+Mt,iv:IYsXN2nmb1LFxgLwvF4//Mx2gtSjNZGkAue1mD20cvU=,tag:k8d2iisrMi7MhGDHrVed+A==,type:str]
metadata:
    name: ENC[AES256_GCM,data:GqQ=,iv:JJBcsM3A9j2AJqBM1Lc5qv7LjIkM1AkvHNixcVU7Fqo=,tag:sEdHHIPE7UgdvK5ckKDXZw==,type:str]
    namespace: ENC[AES256_GCM,data:MLFxOA==,iv:iMwJTGF6osqeue5rdAT6kfTC2cGQ+iojk0ZayjxSGGM=,tag:ZgF2V9XblCDqQp0FAUHpUA==,type:str]
stringData:
    #ENC[AES256_GCM,data:azl99ToRZEDx5jtqnwcaIfSO4A==,iv:JVZXLH9KSUs+X/SHhTgZSGUW6k4Wn9cWtHsuxcA1pY0=,tag:mdd7jwnXZjeGzTlXLTcMwA==,type:comment]
    password: ENC[AES256_GCM,data:ethYQpLR/w==,iv:bbFU321L4k3VynDqaptTOhnLiY2bt1pDg9ycGlqe8jo=,tag:h1DgULSkTcPkEQ1Az17eNw==,type:str] #ENC[AES256_GCM,data:GfyEsMBPEg==,iv:yyePqIvhyJQBUADsY+ZlGUdlHHBYWJZ1g+p4KMHN0wc=,tag:L5H7ZPGEnLQDf/d2XkYV4A==,type:comment]
    empty: ""
    looks-like-a-boolean: ENC[AES256_GCM,data:Py0O,iv:cGlR6qdjl6jIQ3OutTDPtHhQJ3tGM/7OqJOEpDcJA6Y=,tag:+4uaNKbozr2Rgb5RM6XqEw==,type:str]
    looks-like-a-number: ENC[AES256_GCM,data:2X/8,iv:w0E4fKiwkqnRYYUHMps7OnggzQIC9yxxglEN0QeJEYE=,tag:Uju9cZsGXqeWelL38O6h4A==,type:str]
    values.yaml: ENC[AES256_GCM,data:1bzMoyupBIrJDQEWWQHGdAat0nYh2tguf/s9/zBlkU63t77i4yrniqo=,iv:vnELj+8Z2Z/SWBrvlvdLkqVv1sqO3if/ikFZrkbiylw=,tag:8migL/bqVjUgKoToVaHV8g==,type:str]
data:
    token: ENC[AES256_GCM,data:mOOrX3237W2qKmIQ,iv:PSrb0NCX45J4TCHgiTv75rB9e2VgnDtbusULzYa1LUU=,tag:86F0xzTCKPWEDLlDOdH92w==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBkNWV4ZXJQTUl5bHZzbHRr
            UE5wNTdsNlpHa0YyNzc0TjI3QnZTTU52UmdvClVERlNIbFpYbkhIa3NLL0QzQ3FU
            VGFMUnZOejRXVHo5QldnRm9TYkQ0bFEKLS0tIHcxZ29xMDB0T1Izb3JRUDA4eGFo
            SlBMRUlIWlZHdlZaUXJwbFpDbmp5M0kKX8854n4AlNz21fAUWvzazVvO9Y/nlP1R
            qL2jKB2wU+6ZzUcb98oZWS7LPg8JFj3ElVNMu6QJ9GZBbJNz4oavvw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:rJnr4cwt/gmIHOISEylAf+eNZfpyM/a12K1EObBL05lgcVbN/Z5R6OnNeRt4ghw/LlgFng6NnOrjbaLIaWQ7geFY2Og3f0f0Y/vJCtOXMmsk8YOHsL6EIM52wiMsKLhVRlnPbpPJq/lY37063fIslfNPV7YA9eNyxR4Ik8eI/Oo=,iv:QouCoLvNUMeFlx9S0jYy7gf16BxPWkENE5D5cS+8Mnw=,tag:Oe7shGoNJXQehRw8lweFjQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
