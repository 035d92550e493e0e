"""The two optional pretrained models: fetching them, and running them on a picture.

Only `networks` imports PyTorch, and nothing imports that until a model has to run.
"""
