terraform {
  required_version = ">= 1.10"

  backend "s3" {
    bucket         = "my-states"
    key            = "app.tfstate"
    dynamodb_table = "locks"
  }
}
