"""Training, self-training, lifelong knowledge and evaluation."""
