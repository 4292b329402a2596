locals {
  ports = list(80, 443)
}
