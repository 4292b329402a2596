terraform {
  backend "s3" {
    bucket       = "my-states"
    key          = "prod/app.tfstate"
    use_lockfile = true
  }
}
