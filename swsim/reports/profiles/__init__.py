"""The report of one run: where its cycles went. HPGA and programs share all of it."""
