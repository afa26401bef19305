# National Museum of China. docs/crawling.md says which of these facts were checked on a saved page.
base_url: https://www.chnmuseum.cn
page: '/(?P<id>t(?P<date>\d{8})_\d+)\.shtml(\?|$)'
sections:
  collection: {listings: [/zp/zpml/index.shtml], paths: ^/zp/}
  news: {listings: [/zx/gbxw/, /zx/xingnew/], paths: ^/zx/}
  exhibitions: {listings: [/zl/zlhg/, /zl/], paths: ^/zl/}
paging:
  templates: ['index_{n}.shtml', 'index_1540_{n}.shtml']
  second_page: 1
  count: 'var\s+countPage\s*=\s*(\d+)'
title: [.cj_xw_tt, .cj_ertitlere, .crumb_mod_box .title, {selector: title, pattern: '^[^_]+'}]
text: [.wwms, .cj_xw_cong, .TRS_Editor]
remove: ['(?ms)^延伸阅读\s*([:：]|$).*']
fields:
  name: .cj_dycp_rig .cj_ertitlere
  # A script fills #nd_x from these variables, so plain HTTP finds it empty.
  dynasty:
    - {pattern: 'var\s+numniandai\s*=\s*[''"]([^''"\n]*)', replace: {;: ·}}
    - {pattern: 'var\s+niandai\s*=\s*[''"]([^''"\n]*)', replace: {;: ·}}
    - {pattern: 'var\s+content2\s*=\s*[''"]([^''"\n]*)', replace: {;: ·}}
    - '#nd_x'
  size: {selector: .cj_e_canshu, pattern: '^(?!.*出土).*\d\s*(?:[厘毫]?米|千?克|cm).*'}
  unearthed: {selector: .cj_e_canshu, pattern: '^.*(?:出土|出水|发现).*'}
  # The place alone, without the year and the verb.
  find_spot:
    - {selector: .cj_e_canshu, pattern: '(?:出土|出水|发现)[于自]([^，。；]+)'}
    - selector: .cj_e_canshu
      pattern: '(?:^|[，；])(?:\d++ ?(?:世纪|年代|[年月日])?+[-至~～—、， ]*+)*+([^，；]+?)(?:出土|出水|发现)'
