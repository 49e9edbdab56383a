"""The web app: a JSON API over `Index`, and one page that uses it."""
