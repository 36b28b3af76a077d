"""The recipes as one would write them without Headrace. Each function runs in a recipe's folder."""
