ARG TERRAFORM_VERSION="1.5.7"
FROM --platform=linux/amd64 hashicorp/terraform:${TERRAFORM_VERSION} AS tool
