terraform {
  required_providers {
    gh = {
      source = "Integrations/GitHub"
    }
  }
}
