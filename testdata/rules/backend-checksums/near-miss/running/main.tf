terraform {
  required_version = ">= 1.12"

  backend "s3" {
    bucket       = "states"
    key          = "b"
    use_lockfile = true
    endpoints    = { s3 = "https://objects.example.com" }
  }
}
