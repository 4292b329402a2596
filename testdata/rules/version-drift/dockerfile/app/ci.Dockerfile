FROM alpine:3.20
COPY --from=hashicorp/terraform:1.5.7 /bin/terraform /bin/
