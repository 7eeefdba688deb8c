"""The study of Mendki, Srivastava and Soni: its claims, and figures to check a run against."""
