plan:
  image: hashicorp/terraform:1.5.7
  script:
    - terraform plan
