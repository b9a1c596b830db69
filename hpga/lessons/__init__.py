"""The lesson that HPGA adds to the course of `swsim lesson`."""
