terraform {
  source = "../../modules/service"
}
