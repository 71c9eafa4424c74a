"""Sign-in links to the web app, and the sign-ins that they began."""
