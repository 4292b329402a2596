run "a" {
  state_key = "k"
}
