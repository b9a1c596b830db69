"""The paper's Algorithm 1: the MPE breeds a whole new population each generation."""
