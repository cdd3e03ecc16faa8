# The login of the shop's database.
apiVersion: v1
kind: Secret
metadata:
    name: ENC[AES256_GCM,data:PbA=,iv:dZCSQLhKtGcMO+r6r6zOYeGztYLKXV40+wsZF3inBuY=,tag:22eQLosQLjWHCZ9/6OA2Lw==,type:str]
    namespace: ENC[AES256_GCM,data:BD5HwQ==,iv:oGOjXuLBAPsb3qMuqE0Zvm67JSMI3mQHlfY2gbQ2a6s=,tag:Ixsga1jqhcfjaaB/rOO1+Q==,type:str]
stringData:
    #ENC[AES256_GCM,data:bg/6XEyTF1mZRcDmoNwes+8J/w==,iv:69xiOzmo+fPJcKphdfM9Dszhsacf+aax7UCX/aulN+Q=,tag:2cO4EwH5VPWuOfM4UhF5Pw==,type:comment]
    password: ENC[AES256_GCM,data:BzaWrd/Y1Q==,iv:YzfSy0U76b4binDUvqMeVbnUj37E4XYih/r/x0ZADUA=,tag:5YQyCK7av4PmUHUCkceyHQ==,type:str] #ENC[AES256_GCM,data:/dv4TkXXDQ==,iv:gVFol1tNfkPx0WMuJmYs9+Y1qVT1tLEWoc1rmtMOWIY=,tag:cX0Yur/dTpZSgEzp74b16g==,type:comment]
    empty: ""
    looks-like-a-boolean: ENC[AES256_GCM,data:she7,iv:JPvwSnrMAAeyTPbfUOQZK031Mv5ElVqxQ6iwEHMCdMI=,tag:kDzcR0THAjJQ7qnG+RNrLg==,type:str]
    looks-like-a-number: ENC[AES256_GCM,data:qfWE,iv:lIcl9nBxmnCOf6OfzsSjpTk1dCWLUMh1RrLfNSwVbIY=,tag:PBYOfIqJXYFNK4ccPRT8KA==,type:str]
    values.yaml: ENC[AES256_GCM,data:RUa2xYQZJdZoKzvZvzjybXKXXYlgl9RMu4iOJbfzsGr4GdEL2KIGkvU=,iv:O1tz5UheVptukaPhDrjTMfcSquTwdvZpP++dhFloYfA=,tag:qBURHWMfAkUBdqunyXb2ew==,type:str]
data:
    token: ENC[AES256_GCM,data:3PKYjfUg7qrzawL0,iv:qJmsqnVrAeSBGRE4H5C3z4ZURbNxHtPm3YlhmcOY6UA=,tag:5xcB7n2AmFIbqaWWe2dAxg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBuc1R2aXkvb1VqYTJJZnBp
            NlFxM3JzbW5oZGtrbTdYSlRmRGxUTGV0TGtrCjZ6bmtGNVRDR0o5Ry94WWdlZlE4
            S3JpQmN4SnF0WmdGamFtM3B5ellNTVUKLS0tIFAwTHdRM2xWb0RublFlTmZDenpO
            b2FKdk1adDl4T09GZ001WkpyRjZDc0EKPV0EAgCF6lEfDz38GJQ3k+pjeDyffL3f
            6gQO0s192ekzru74gQbIzktGv97kaGvM7qdfIFXvW2lUhgHry8PYGg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    encrypted_suffix: ata
    lastmodified: "2026-12-31T09:52:50Z"
    mac: ENC[AES256_GCM,data:Dl88q2qIQlh6HXBRVwo6Gtluz86omFeg8JJ8/u8khjtPiFizaCrMyuRk7b4QPbE8lCqGV29q/lZp6AMzJFI6445fQsP7mR2UMBEa9zuPF26fBIme4j52XhXnTnNBBO+9ViBRzcGeWPRu4VVKcS+OvVx+2W1Bofo18Gf/O8SQOPg=,iv:gVZGG94dRTt6H09BEvaA+TLgqspaCJaMkvkBHPJtI1I=,tag:XDCBgll8AGHQhxoouWLbFg==,type:str]
    version: 3.13.1
