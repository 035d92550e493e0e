"""The open picture, folder or project: going through its pictures, and saving it."""
