variable "paths" {
  type     = list(object({ name = optional(string) }))
  nullable = false
  default  = []
}

resource "terraform_data" "a" {
  input = [for path in var.paths : path.name if strcontains(path.name, "a")]

  dynamic "rule" {
    for_each = var.paths
    iterator = terraform
    content {
      name = terraform.value
    }
  }
}

check "a" {
  assert {
    condition     = path.module != ""
    error_message = "no sentence"
  }
}
