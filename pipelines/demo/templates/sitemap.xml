<?xml version="1.0" encoding="utf-8"?>
<{{ root }} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for path in paths -%}
<{{ entry }}><loc>{{ base_url }}{{ path }}</loc></{{ entry }}>
{% endfor -%}
</{{ root }}>
