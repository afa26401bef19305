// The page's data, unpacked into objects that point to each other.
const about = JSON.parse(document.getElementById("data").textContent);
const corpus = { documents: [], sentences: [], objects: [], entities: new Map() };

function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, at) => {
    const row = {};
    for (const name of names) row[name] = columns[name][at];
    return row;
  });
}

function knownEntity(row) {
  if (!corpus.entities.has(row.node)) corpus.entities.set(row.node, Object.assign(row, { children: [] }));
  return corpus.entities.get(row.node);
}

async function unpacked(base64) {
  const packed = atob(base64);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Offsets are stored in code points, and JavaScript counts 𠮷 as two.
const ASTRAL = /[\ud800-\udbff]/;
const inUnits = (text, offset) => Array.from(text).slice(0, offset).join("").length;

function addBlock(block) {
  const entities = rowsOf(block.entities).map(knownEntity);
  const pages = rowsOf(block.documents);
  for (const page of pages) {
    Object.assign(page, { domain: block.domain, cells: new Map(), sentences: [] });
    corpus.documents.push(page);
    if (block.objects) corpus.objects.push(page);
  }
  const sentences = block.sentences.text.map((text, at) => ({ text, page: pages[block.sentences.document[at]], mentions: [] }));
  for (const sentence of sentences) sentence.page.sentences.push(sentence);
  for (const mention of rowsOf(block.mentions)) {
    const { text, page, mentions } = sentences[mention.sentence];
    if (ASTRAL.test(text)) Object.assign(mention, { start: inUnits(text, mention.start), end: inUnits(text, mention.end) });
    mention.entity = entities[mention.entity];
    if ((mention.entity.firstPage ??= page) !== page) mention.entity.isShared = true;
    mentions.push(mention);
  }
  for (const cell of rowsOf(block.cells)) pages[cell.document].cells.set(cell.column, Object.assign(cell, { entity: entities[cell.entity] }));
}

const byText = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const newestFirst = (a, b) => byText(b.day ?? "", a.day ?? "") || byText(a.domain, b.domain) || byText(a.id, b.id);

async function loadCorpus() {
  for (const row of rowsOf(about.outline)) knownEntity(row).linked = true;
  const blocks = Array.from(document.querySelectorAll("script.block"), (block) => unpacked(block.textContent));
  for (const block of blocks) addBlock(await block);
  for (const entity of corpus.entities.values()) {
    entity.parent = corpus.entities.get(entity.parent);
    entity.parent?.children.push(entity);
    if (entity.parent) entity.parent.isShared = true;
  }
  corpus.documents.sort(newestFirst);
  corpus.objects.sort(newestFirst);
  corpus.sentences = corpus.documents.flatMap((page) => page.sentences);
}

// The entity and all above it, from the widest down.
const lineOf = (entity) => (entity.line ??= entity.parent ? [...lineOf(entity.parent), entity] : [entity]);

function addTo(counts, key) {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

// As in totals.csv: a mention counts for its entity and for all above it.
function mentionCounts(sentences) {
  const counts = new Map();
  for (const { mentions } of sentences) {
    for (const { entity, apart } of mentions) if (!apart) for (const one of lineOf(entity)) addTo(counts, one);
  }
  return counts;
}

// What a cell of a linked column is counted and found under.
const groupsOf = (cell) => (!cell?.entity ? ["none"] : cell.entity.linked ? lineOf(cell.entity) : ["unlinked"]);

function objectCounts(objects, column) {
  const counts = new Map();
  for (const { cells } of objects) {
    for (const one of groupsOf(cells.get(column.name))) addTo(counts, one);
  }
  return counts;
}

const commonestFirst = (entities, counts) => entities.toSorted((a, b) => counts.get(b) - counts.get(a) || byText(a.name, b.name));

// Periods stand in the order of time, and all else by count.
function inReadingOrder(entities, counts) {
  const dated = entities.some((entity) => entity.last_year != null);
  const year = (entity) => entity.first_year ?? (entity.line?.length === 1 && "first_year" in entity ? -1e9 : 1e9);
  const ordered = commonestFirst(entities, counts);
  return dated ? ordered.sort((a, b) => year(a) - year(b)) : ordered;
}
