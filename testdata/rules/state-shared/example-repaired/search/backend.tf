terraform {
  backend "s3" {
    bucket       = "my-states"
    key          = "search.tfstate"
    use_lockfile = true
  }
}
