plan:
  script:
    - terraform init -lock=false
    - terraform plan -out plan $MORE
    - terraform apply plan
    - echo terraform destroy -force
