terraform {
  backend "s3" {
    key = "c"
  }
}
