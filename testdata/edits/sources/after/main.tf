terraform {
  required_providers {
    cloudflare = { # DNS
      source  = "cloudflare/cloudflare"
      version = "~> 2.0"
    }
    datadog = {
      source  = "datadog/datadog"
      version = "~> 2.0"
    }
    fastly = {
      source = "fastly/fastly"
    }
    pagerduty = { source = "pagerduty/pagerduty", version = "1.7.0" }
    heroku = {
      source = "heroku/heroku"
    }
  }
}

resource "heroku_app" "a" {}
