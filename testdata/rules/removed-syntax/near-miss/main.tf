variable "a" {
  type = map(list(string))
}

locals {
  a = provider::acme::list(1)

  # terraform-doctor:ignore removed-syntax
  b = list(1)
}
