"""A pretrained encoder as a learner. Only training needs PyTorch."""
