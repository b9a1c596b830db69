"""The toolbox under both `swsim` and `hpga`. It knows nothing of chips or of evolution.

None of it is public.
"""
