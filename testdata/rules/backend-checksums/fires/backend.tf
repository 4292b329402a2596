terraform {
  backend "s3" {
    bucket       = "states"
    key          = "app.tfstate"
    use_lockfile = true
    endpoints    = { s3 = "https://objects.example.com" }
  }
}
