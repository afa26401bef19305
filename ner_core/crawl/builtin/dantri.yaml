# Dantri. docs/crawling.md says which of these facts were checked on a saved page.
base_url: https://dantri.com.vn
page: '^/(?!video/|chu-de/)[^?]+/[^/?]+-(?P<id>(?P<date>20\d{6})\d{7,9}|\d{6,})\.htm(\?|$)'
# chuyen-la, nhip-song-tre and van-hoa get no new articles, so they are crawled only when asked for.
domains: [giai-tri, giao-duc, kinh-doanh, o-to-xe-may, phap-luat, suc-khoe, cong-nghe, su-kien, tam-long-nhan-ai,
          the-gioi, the-thao, tinh-yeu-gioi-tinh, thoi-su]
# No paging: robots.txt forbids every page of a listing but the first.
any_section: {feed: '/rss/{domain}.rss', listings: ['/{domain}.htm'], paths: '^/{domain}/'}
sections:
  giao-duc: {feed: /rss/giao-duc.rss, listings: [/giao-duc.htm], paths: ^/(giao-duc|giao-duc-khuyen-hoc)/}
  cong-nghe: {feed: /rss/cong-nghe.rss, listings: [/cong-nghe.htm], paths: ^/(cong-nghe|suc-manh-so)/}
  thoi-su: {feed: /rss/thoi-su.rss, listings: [/thoi-su.htm], paths: ^/(thoi-su|xa-hoi)/}
  chuyen-la: {paths: ^/chuyen-la/}
  nhip-song-tre: {paths: ^/nhip-song-tre/}
  van-hoa: {paths: ^/van-hoa/}
sitemap:
  index: /sitemap.xml
  follow: '(?i)/(articles|article-(?P<year>\d{4})-(?P<month>\d\d)-\d\d)\.xml$'
title: ['[data-slot=title]', h1.title-page, .e-magazine__title]
text:
  - '[data-slot=sapo]'
  - '[data-slot=content] > :is(p, h2, h3, h4, blockquote, ul, ol)'
  - .singular-sapo
  - .singular-content
  - .e-magazine__sapo
  - .e-magazine__body
drop: [aside, figure, .dantri-widget]
remove: ['^\(Dân trí\)\s*[-–]?\s*']
published:
  - {pattern: '"datePublished"\s*:\s*"([^"]+)'}
  - {selector: article time, attribute: datetime}
