// Crawled text only ever becomes text nodes, and only a web address becomes a link.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

const commas = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;
const hue = (label) => `t${about.labels.indexOf(label) % 8}`;
const note = (...children) => element("p", { className: "note" }, ...children);
const entityLink = (entity, ...children) => element("a", { href: addressOf("entity", { node: entity.node }) }, ...(children.length ? children : [entity.name]));

function chip(entity, count) {
  const link = entityLink(entity, entity.name, " ", element("small", {}, commas(count)));
  const kind = about.meanings[entity.label] || entity.label;
  return Object.assign(link, { className: `chip ${entity.linked ? hue(entity.label) : "unlinked"}`, title: entity.linked ? kind : `${kind}; not linked` });
}

const chips = (entities, counts) => element("div", { className: "names", lang: about.lang }, ...entities.map((one) => chip(one, counts.get(one))));

function sourceLink(page, text) {
  return /^https?:\/\//i.test(page.url) ? element("a", { href: page.url, target: "_blank", rel: "noreferrer" }, text) : text;
}

// The text from `start` to `end`, with what was searched for picked out.
function withHits(text, start, end, hits) {
  const parts = [];
  for (const hit of hits.filter((one) => touches(one, { start, end }))) {
    const [first, last] = [Math.max(hit.start, start), Math.min(hit.end, end)];
    parts.push(text.slice(start, first), element("b", { className: "hit" }, text.slice(first, last)));
    start = last;
  }
  return [...parts, text.slice(start, end)];
}

function sentenceItem({ sentence: { text, mentions, page }, hits }) {
  const line = element("p", {});
  let read = 0;
  for (const { start, end, entity } of mentions) {
    const mark = element("mark", { className: hue(entity.label), title: entity.name }, ...withHits(text, start, end, hits));
    mark.dataset.label = entity.label;
    line.append(...withHits(text, read, start, hits), entityLink(entity, mark));
    read = end;
  }
  line.append(...withHits(text, read, text.length, hits));
  const apart = mentions.every((one) => one.apart) && [, " · repeated on many pages", " · a credit", " · mostly of another type"][mentions[0].apart];
  const where = ` · ${page.domain}${page.day ? ` · ${page.day}` : ""}`;
  return element("li", {}, line, element("small", {}, sourceLink(page, page.title || page.id), where, apart, mentions.some((one) => one.labelled) && " · from your labels"));
}

// Puts the first items into `list`, and gives the button that adds more.
function paged(list, items, show, size = 30) {
  const more = element("button", { className: "more" }, "Show more");
  let shown = 0;
  const add = () => {
    list.append(...items.slice(shown, (shown += size)).map(show));
    more.hidden = shown >= items.length;
  };
  more.addEventListener("click", add);
  add();
  return more;
}

function sentenceList(found) {
  const list = element("ul", { id: "list", className: "sentences", lang: about.lang });
  return [list, paged(list, found, sentenceItem)];
}

// Each row is a name, a count and where it leads.
function bars(rows) {
  const most = Math.max(...rows.map((row) => row.count));
  const bar = ({ name, count, href }) => {
    const length = element("span", { className: "bar" });
    length.style.width = `${(100 * count) / most}%`;
    return element("a", { href }, element("span", { lang: about.lang }, name), element("span", {}, length), element("span", {}, commas(count)));
  };
  return element("div", { className: "bars" }, ...rows.map(bar));
}

const yearName = (year) => (year < 0 ? `${-year} BCE` : `${year}`);
const yearsOf = ({ first_year: first, last_year: last }) => (first == null ? "" : `${yearName(first)} to ${last == null ? "now" : yearName(last)}`);
const columnName = (name) => name.replaceAll("_", " ");

function cellOf(page, column) {
  const cell = page.cells.get(column.name);
  const isName = column === about.columns[0];
  if (!cell) return element("td", {}, isName && element("small", {}, sourceLink(page, page.title || page.id)));
  const value = isName ? sourceLink(page, cell.value) : cell.entity ? entityLink(cell.entity, cell.value) : cell.value;
  const path = cell.entity?.path !== cell.value && cell.entity?.path?.replaceAll("/", " › ");
  const origin = element("small", { lang: "en" }, cell.evidence ? `${Math.min(99, Math.round(100 * cell.score))}% sure` : cell.origin);
  const evidence = cell.evidence ? element("details", {}, element("summary", {}, origin), element("small", {}, cell.evidence)) : origin;
  const isPlain = cell.origin === "field" || (isName && cell.evidence === page.title);
  return element("td", {}, value, element("div", { className: "beneath" }, path && element("small", {}, path), !isPlain && evidence));
}

function objectTable(objects) {
  const head = element("tr", { lang: "en" }, ...about.columns.map(({ name }) => element("th", { scope: "col" }, columnName(name))));
  const body = element("tbody", {});
  const more = paged(body, objects, (page) => element("tr", {}, ...about.columns.map((column) => cellOf(page, column))));
  return [element("div", { className: "wide-table" }, element("table", { className: "objects", lang: about.lang }, element("thead", {}, head), body)), more];
}
