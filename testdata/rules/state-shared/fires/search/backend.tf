terraform {
  backend "s3" {
    bucket       = "my-states"
    key          = "billing.tfstate"
    use_lockfile = true
  }
}
