terraform {
  required_version = "~> 1.5.0"

  backend "s3" {
    bucket         = "my-states"
    key            = "old"
    dynamodb_table = "locks"
  }
}
