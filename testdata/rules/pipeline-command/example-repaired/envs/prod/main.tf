output "stage" {
  value = "prod"
}
