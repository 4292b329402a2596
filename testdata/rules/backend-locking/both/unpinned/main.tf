terraform {
  backend "s3" {
    bucket         = "my-states"
    key            = "unpinned"
    dynamodb_table = "locks"
  }
}
