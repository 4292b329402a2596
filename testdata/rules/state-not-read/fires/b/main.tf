terraform {
  backend "gcs" {
  }
}
