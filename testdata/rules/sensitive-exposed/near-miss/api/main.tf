variable "token" {
  default = ""
}

output "key" {
  value     = "abc"
  sensitive = true
}

output "header" {
  value = "Bearer ${var.token}"
}
