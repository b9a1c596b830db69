"""The swsim command."""
