terraform {
  required_version = ">=  v1.2"
}
