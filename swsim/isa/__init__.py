"""The instruction set: its table, its assembler and linker, and the pipeline that runs it."""
