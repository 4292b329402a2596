resource "aws_sqs_queue" "invoices" {
  tags = map("Team", "billing")
}
