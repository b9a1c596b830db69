"""`swsim cc` and `swsim env`: what stands in for the chip's compilers and its batch system."""
