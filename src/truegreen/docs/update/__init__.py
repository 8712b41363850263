"""`--update`: making a page say what the app now does."""
