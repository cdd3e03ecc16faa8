db:
    password: ENC[AES256_GCM,data:GrIO08y5Iw==,iv:dorSTe5Ev014TIzI6Q1nmpAtePRJ8vObQ8ad9hy/Buo=,tag:129MTvDSD3IDmMCP7SfMRg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB6aWJRWjl2MXJjbWJBVkNN
            T2wxN2JoZzBjcUZGM05jdi9scWFUVG1VQmhvCjlNTHFHd3lvRllUZ0lLS004VGFi
            Y01CMkc2QWdtSEkwelh6RHoxOTMremsKLS0tIDJPbmxnYW9TVlNrekZsYmpIRFEz
            RHJaNjBmTmtGY09odmpOK0JTa3VvNzgKAf0PWCJ0GRfzhQ6Cr+KPPVcvqj9sRYrT
            8ZRtVZYPN7EudXFqmDHQECM0ICNb2E9XOsNDIVdmTfTawacQQr5BFg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age140ch97a964kryudx89qss2whq8khh3hul2fkvwr6gfetlep0qpmq8wndey
    lastmodified: "2026-12-31T09:52:51Z"
    mac: ENC[AES256_GCM,data:9P7JLxGiaOGNGg8n1PE47rbUDNHF1RnUGZH7GtQjIDOHVBDMm/UcO2z2PDLKBDecUxWPnxY3TQza7og/9c0+NwnKeGb2FKg0t3p4l+VYiZUq3fZWsG7b0UpCmx87cVJFLRJ9JSGdlvhxejY0ZztumtG+OQPmMTDh3a/aklTRX7Y=,iv:8X9lJ7Uw5i+1kKQZhgB6Qj7yMxC5+J5pCRRD7cSbSt0=,tag:L05bM6HMer5LfseIy/Ypzg==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
