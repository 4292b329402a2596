variable "cidr" {
  type = string
}

variable "count_" {
  default = 1
}

provider "aws" {
  alias = "peer"
}
