"""Systems that Calibrant does not run: their answers imported, or asked live with consent."""
