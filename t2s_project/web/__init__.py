"""`t2s serve`: the web page, the JSON API and the metrics of a data folder."""
