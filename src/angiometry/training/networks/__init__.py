"""Every network takes (n, channels, h, w) and gives (n, 1, h, w) vessel logits."""
