generate "versions" {
  path     = "versions.tf"
  contents = file("versions.txt")
}
