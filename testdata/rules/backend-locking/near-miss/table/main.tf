terraform {
  backend "s3" {
    bucket         = "my-states"
    key            = "b"
    dynamodb_table = "locks"
  }
}
