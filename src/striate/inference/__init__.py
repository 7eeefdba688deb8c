"""From every layer's scores to each model's score, its interval and its verdict."""
