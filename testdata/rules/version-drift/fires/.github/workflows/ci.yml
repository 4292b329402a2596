jobs:
  plan:
    steps:
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 0.14.7
      - run: terraform plan
  apply:
    steps:
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 0.15.5
      - run: terraform plan
  nightly:
    steps:
      - run: terraform plan
