locals {
  a = list(1)
}
