resource "aws_sqs_queue" "updates" {
  name = "updates"
}
