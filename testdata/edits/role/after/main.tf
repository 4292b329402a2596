terraform {
  backend "s3" {
    bucket = "b"
    key    = "k"
    assume_role = {
      # The role of the pipeline.
      role_arn     = "arn:aws:iam::123456789012:role/ci" # not the admin
      session_name = "ci"
      duration     = "3600s" # an hour
      policy       = <<EOT
{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}
EOT
    }
    region         = "us-east-1"
    dynamodb_table = "locks"
    # none yet
  }
}
