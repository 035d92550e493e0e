"""Each of the user's jobs: its panel, tools and overlay."""
