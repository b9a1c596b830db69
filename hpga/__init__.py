"""HPGA, an island and cellular genetic algorithm, on a simulated SW26010."""
