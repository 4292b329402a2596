output "marked" {
  sensitive = true
}
