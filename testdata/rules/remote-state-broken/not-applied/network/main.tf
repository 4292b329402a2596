output "zone" {
  value = "a"
}
