terraform {
  backend "gcs" {
    bucket = "my-states"
    prefix = "prod"
  }
}
