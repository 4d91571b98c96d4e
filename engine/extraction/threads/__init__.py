"""The posts of a thread and the comments of an article, with the author and the date of each."""
