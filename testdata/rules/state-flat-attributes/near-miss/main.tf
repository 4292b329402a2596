resource "null_resource" "a" {
  triggers = { size = "small" }
}
