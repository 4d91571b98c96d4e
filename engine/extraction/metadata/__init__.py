"""What a page says of itself: its title, author, date, language and address, and what kind of page it is."""
