<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0"><channel>
<title>Sample feed</title><link>{{ base_url }}</link><description>Model-written and fictional.</description>
{% for page in pages -%}
<item><title>{{ page.title }}</title><link>{{ base_url }}{{ page.path }}</link><pubDate>{{ page.stamp }}</pubDate></item>
{% endfor -%}
</channel></rss>
