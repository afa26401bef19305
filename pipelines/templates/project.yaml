# An evertag project. Paths count from this folder.
# Nothing is crawled until you call `evertag run`, materialise `pages`, or turn the schedule on in `evertag ui`.
# Read a site's terms first: Dantri forbids copying without its written consent.

night:
  cron: "0 2 * * *"
  timezone: UTC

tracks:
  relics:
    language: zh
    recipe: best                 # it downloads BERT; `teacher: {name: none}` under settings does without
    settings: {first_teacher: scrner}
    sources:
      - site: chnmuseum
      # - files: texts/          # your own text, HTML or tables; each subfolder is a domain
    labels:                      # model-written starters: replace them with your own files or folders
      train: starter/relics/train.jsonl
      # dev: dev.jsonl           # models are unscored until you give one, or label the review queue's sample
    dictionaries:
      - starter/relics/catalogue.csv
    links: {CRD: periods, UL: places}  # what each type is linked to; or a table of your own, as in MC: museums.csv
    objects:                     # a table with a row for each object
      domains: [collection]
      columns: {name: CRN, dynasty: CRD, find_spot: UL, museum: MC}
      defaults: {collection: {museum: 中国国家博物馆}}

  news:
    language: vi
    recipe: best
    settings: {first_teacher: deeplml}
    sources:
      - site: dantri
    labels:
      train: starter/news/train.jsonl
    links: {PER: people, ORG: organisations}
    pool:
      size: 16000                # sentences a domain
