"""Improving a judge's rubric from people's ratings, and proving it on ratings held out."""
