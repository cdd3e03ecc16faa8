apiVersion: ops.shturval.tech/v1beta2
kind: ShturvalServiceConfig
metadata:
    name: shop
spec:
    chart: ENC[AES256_GCM,data:5oFY5Q==,iv:5Q6hvZd+/PP0NRZ2oGn+IdtsLjEcDw9sLjPyWN6lEAY=,tag:Lwg5fB+/U2CFJz65k9YoPw==,type:str]
    mode: ENC[AES256_GCM,data:ch0K2A==,iv:SZS1mc9cpAWqK0eyXFet3ikTHDnYgA1kEDAyxwwwJ/k=,tag:gGa0Qcg5ay9N4qRvwWDF8g==,type:str]
    namespace: ENC[AES256_GCM,data:r5mvng==,iv:AQwqdtwXcTozIo3PYhO+/oKMoZRieOCFWhUUIcinkw4=,tag:bkFyOcdLyySdHeR3JRb1zw==,type:str]
    reponame: ENC[AES256_GCM,data:Y4B3lkq3,iv:QZ0mef4NS8LnkJnEpT+lXdQKtdRmQfo4M61XdXT9bGg=,tag:yEVL946bt4p8u3dfav6EZA==,type:str]
    version: ENC[AES256_GCM,data:up/b+AU=,iv:K9t26Xi7Z5enSbOTOKnXYfCbQSmA6lAcLBvDuy5N4PE=,tag:HOAyXZvfLk4NXlpU0aRPdA==,type:str]
    timeout: ENC[AES256_GCM,data:83k=,iv:FqJq9gFpuNQaBvrsjf/KDCOE+3pSO+k79G7RzjwVsxk=,tag:X3xdYX9vw9FN3vy4HcxQhw==,type:str]
    dependency:
        - ENC[AES256_GCM,data:+8k=,iv:Ah9POHySIGdo65IBs6UJIjUvw79/37u0RJyNJYrSjl8=,tag:Hi/1AS9WtTOW/Sbv/33G4A==,type:str]
    customvalues:
        password: ENC[AES256_GCM,data:BZgIW5/h+g==,iv:ey64YetFF3kHPZE3OCXbkMI0lish8GTWT9DqOIN38uo=,tag:TFGwaQQtx+7k22/Uesbl6g==,type:str]
    verzion: ENC[AES256_GCM,data:iCot7womjw==,iv:TxaGAlUX3EVKV9Xoh9J09eQvXnzya0IFWNA0NlettOY=,tag:5KUVb77FDdAR1ncyvIYJLw==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB4Y3dNVmpqNjhqOWlweGhU
            b0JOYndSUGtzN3NHK1NiRmFqYUd2dkhmUkM4CjM1WGRTKzRtVld3S1JrTCtJZXZ0
            V0R3Z2IrSXBUT2tvb0g5ZUxUS0sySlkKLS0tIEh2NWE3N1Eyb2s5STYvV0Rhd0t2
            OCtubjlMeUJTbG5ZTllGT2xPdFd2NU0KBsj8qOrXt1nSqBfZjH9kHuMkgI4SKGx6
            nuwNmBXSPRP6jEKm7+qxny3oE4NCt/NTDHAdscZQuSNCZ0jh7MhAAw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_regex: ^spec$
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:+4svp1l2uZVvlQDqPm7o1IkN3ySn2zhDz399HfuDAh2KOVifId/Q7e1yonIRnEH9mFQA6UxjbBq+wVqz3UiD5BKAO1QkAnuXKbPHNlq+SCXNYtmM7CbiP1ouxGvarVL35YtcrV4LjTuWMpgg7c4StKvVNl2WTShsGCzJifoWBMU=,iv:we6ltr8MAApZbETESA0nl/FXzRq5/Q1faPTpA13eEqQ=,tag:cavrnNzhOprRRvHEZdlW6A==,type:str]
    version: 3.13.1
