"""The frozen, validated description of a machine."""
