output "is_production" {
  value = strcontains(terraform.workspace, "prod")
}
