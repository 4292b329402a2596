jobs:
  plan:
    steps:
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
      - run: terraform -chdir=envs/prod plan
