variable "names" {
  type    = list(any) # any will do
  default = []        # none
}

variable "sizes" {
  description = "Sizes"
  default     = { small = 1 }
}

locals {
  tags    = tomap({ "Name" = "x" }) # tags
  numbers = tolist([1, 2])          # numbers
  both    = tolist(var.names)       # both
  label   = "is ${lookup(tomap({ "a" = "b" }), "a")}"

  nested = merge(local.tags, tomap({
    "a"      = join("", tolist(["x"])),
    "longer" = "y",
    (var.names[0]) = (true ?
    "z" : ""),
  }))
}

resource "null_resource" "a" {
  count    = 1
  triggers = { a = 1 }

  lifecycle {
    ignore_changes        = all  # all
    create_before_destroy = true # first
  }
}
