terraform {
  backend "s3" {
    bucket       = "states"
    key          = "a"
    use_lockfile = true
    endpoints    = { s3 = "https://s3.eu-west-1.amazonaws.com" }
  }
}
