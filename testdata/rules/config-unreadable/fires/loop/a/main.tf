module "m" {
  source = "../b"
}
