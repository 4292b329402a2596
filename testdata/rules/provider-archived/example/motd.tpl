This machine belongs to ${team}.
