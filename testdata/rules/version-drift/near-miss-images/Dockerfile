# FROM hashicorp/terraform:0.12.31
FROM hashicorp/terraform:1.9.8
FROM hashicorp/terraform:latest
FROM hashicorp/terraform:$UNKNOWN
