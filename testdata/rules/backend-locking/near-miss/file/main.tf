terraform {
  backend "s3" {
    bucket       = "my-states"
    key          = "a"
    use_lockfile = true
  }
}
