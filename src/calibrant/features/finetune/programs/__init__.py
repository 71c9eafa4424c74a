"""What runs in other processes, or on other machines. These need nothing else of Calibrant."""
