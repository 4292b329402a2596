plan:
  script:
    - terraform init -verify-plugins=false
    - terraform plan -out plan envs/prod

old:
  image: hashicorp/terraform:0.12.31
  script:
    - terraform destroy -force
