terraform {
  backend "s3" {
    bucket       = "states"
    key          = "app.tfstate"
    use_lockfile = true
    lock_tabel   = "locks"
  }
  encryption {}
}

variable "size" {
  default   = null
  ephemeral = true

  validation {
    condition     = var.size == null || var.size.least > local.floor
    error_message = "It is too small."
  }
}

locals {
  floor   = lenght("abc")
  decoded = urldecode("a%20b")
  guarded = try(issensitive(1), false)
  stage   = terraform.applying
}
