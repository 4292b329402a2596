terraform {
  backend "s3" {
    bucket = "b"
    key    = "k"
    # The role of the pipeline.
    role_arn                     = "arn:aws:iam::123456789012:role/ci" # not the admin
    region                       = "us-east-1"
    lock_table                   = "locks"
    external_id                  = "" # none yet
    session_name                 = "ci"
    assume_role_tags             = null
    assume_role_duration_seconds = 3600 # an hour
    assume_role_policy           = <<EOT
{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}
EOT
  }
}
