remote_state {
  backend = "s3"
  config = {
    bucket         = "my-states"
    key            = "${path_relative_to_include()}/state"
    dynamodb_table = "locks" # for all units
  }
}
