variable "zones" {
  type = "list"
}

locals {
  ports = list(80, 443)
  tags  = map("Team", "ops")
}
