"""The routes. They only translate between HTTP and the modules above them."""
