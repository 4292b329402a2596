plan:
  image: hashicorp/terraform:1.9.8
  script:
    - terraform plan
