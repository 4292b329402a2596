terraform {
  required_providers {
    cloudflare = { # DNS
      version = "~> 2.0"
    }
    datadog   = "~> 2.0"
    fastly    = {}
    pagerduty = { version = "1.7.0" }
  }
}

resource "heroku_app" "a" {}
