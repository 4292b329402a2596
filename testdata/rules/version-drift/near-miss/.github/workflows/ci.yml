jobs:
  a:
    steps:
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.5.7
      - run: terraform plan
        working-directory: a
  b:
    steps:
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.9.x
      - run: terraform plan
        working-directory: b
