"""Stand-ins on loopback for the services that keep states. Real Terraform accepts each of them."""
