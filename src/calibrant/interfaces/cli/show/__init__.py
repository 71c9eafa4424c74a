"""How each kind of record is shown in the terminal. These load Rich: import them on use."""
