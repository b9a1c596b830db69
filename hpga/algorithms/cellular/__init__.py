"""The paper's Algorithm 2: one individual on each CPE, mating with its neighbours."""
