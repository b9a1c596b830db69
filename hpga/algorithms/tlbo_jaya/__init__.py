"""TLBO and Jaya, as Rico-Garcia et al. (2019) give them: real-valued, with nothing to tune."""
