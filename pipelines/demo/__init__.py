"""The demo: a model-written sample site in both real layouts, and model-labelled starter labels."""

DOMAINS = {"chnmuseum": ("collection", "news"), "dantri": ("thoi-su", "kinh-doanh", "the-thao")}
