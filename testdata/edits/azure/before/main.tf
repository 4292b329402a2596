terraform {
  backend "azure" {
    key                 = "k"
    arm_subscription_id = "s" # the subscription
    arm_tenant_id       = "t" # the tenant
  }
}
