terraform {
  backend "s3" {
    bucket         = "b"
    role_arn       = "arn:aws:iam::123456789012:role/r"
    dynamodb_table = "locks"
    external_id    = "e"
  }
}
