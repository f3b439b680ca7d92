"""DeepSeek's own stream parser."""
