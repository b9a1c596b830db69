"""Two load balancers from the companion papers, and what they share."""
