variable "zones" {
  type = list(any)
}

locals {
  ports = tolist([80, 443])
  tags  = tomap({ "Team" = "ops" })
}
