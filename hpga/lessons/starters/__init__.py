"""The program that students start from. It is copied whole, and runs on its own."""
