output "is_production" {
  value = length(regexall("prod", terraform.workspace)) > 0
}
