# The evertag demo. Its pages and labels are model-written, and nothing here leaves this machine.
demo: true  # the sample site, served on loopback, stands in for chnmuseum and dantri

tracks:
  relics:
    language: zh
    recipe: scrner
    settings:  # small, so that the demo is quick
      training: {max_steps: 200, checks: 2}
      elmo: {size: 48, max_steps: 100, checks: 2}
      self_training: {rounds: 3, steps: 20, per_round: 40}
    sources:
      - site: chnmuseum
        domains: [collection, news]
    crawl:
      delay: 0
    labels:
      train: starter/relics/train.jsonl
      dev: starter/relics/dev.jsonl
    dictionaries:
      - starter/relics/catalogue.csv
    links: {CRD: periods, UL: places}
    objects:
      domains: [collection]
      columns: {name: CRN, dynasty: CRD, find_spot: UL, museum: MC}
      defaults: {collection: {museum: 中国国家博物馆}}

  news:
    language: vi
    recipe: deeplml
    settings:
      training: {max_steps: 250, checks: 2}
    sources:
      - site: dantri
        domains: [thoi-su, kinh-doanh, the-thao]
    crawl:
      delay: 0
    labels:
      train: starter/news/train.jsonl
      dev: starter/news/dev.jsonl
    links: {PER: people, ORG: organisations}

  gazette:
    language: en
    recipe: fast
    settings:
      training: {max_steps: 150, checks: 2}
    sources:
      - files: starter/gazette/articles.csv
    labels:
      train: starter/gazette/train.jsonl
      dev: starter/gazette/dev.jsonl
    links: {PER: people, ORG: organisations}
