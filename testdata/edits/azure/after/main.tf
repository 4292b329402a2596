terraform {
  backend "azurerm" {
    key             = "k"
    subscription_id = "s" # the subscription
    tenant_id       = "t" # the tenant
  }
}
