variable "names" {
  type    = "list" # any will do
  default = []     # none
}

variable "sizes" {
  description = "Sizes"
  default { small = 1 }
}

locals {
  tags    = map("Name", "x")   # tags
  numbers = list(1, 2)         # numbers
  both    = list(var.names...) # both
  label   = "is ${lookup(map("a", "b"), "a")}"

  nested = merge(local.tags, map(
    "a", join("", list("x")),
    "longer", "y",
    var.names[0], true ?
    "z" : "",
  ))
}

resource "null_resource" "a" {
  count = 1
  triggers { a = 1 }

  lifecycle {
    ignore_changes        = ["*"] # all
    create_before_destroy = true  # first
  }
}
