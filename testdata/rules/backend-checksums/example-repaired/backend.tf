terraform {
  required_version = ">= 1.11.2"

  backend "s3" {
    bucket       = "states"
    key          = "app.tfstate"
    use_lockfile = true
    endpoints    = { s3 = "https://objects.example.com" }

    skip_s3_checksum = true
  }
}
