terraform {
  backend "s3" {
    bucket       = "my-states"
    key          = "app.tfstate"
    use_lockfile = false
  }
}
