// Each view is given the filters in the address, and gives what to show.
const PER_TYPE = 15;
const BARS = 12;

function inScope(filters) {
  const { domain, from, to } = filters;
  return (page) => (!domain || page.domain === domain) && (!from || (page.day ?? "") >= from) && (!to || (page.day ?? "~") <= to);
}

function sentencesIn(filters) {
  const isInScope = inScope(filters);
  return corpus.sentences.filter((sentence) => isInScope(sentence.page));
}

const columnKey = (column) => `by.${column.name}`;
const linkedColumns = () => about.columns.filter((column) => column.linked);
const widest = (counts) => [...counts.keys()].filter((entity) => entity.node && !entity.parent);

function objectsCard(objects, column) {
  const counts = objectCounts(objects, column);
  const all = widest(counts);
  if (!all.length) return null;
  const shown = inReadingOrder(commonestFirst(all, counts).slice(0, BARS), counts);
  const rows = shown.map((one) => ({ name: one.name, count: counts.get(one), href: addressOf("objects", { [columnKey(column)]: one.node }) }));
  const others = all.reduce((sum, one) => sum + (shown.includes(one) ? 0 : counts.get(one)), 0);
  const rest = [[others, "with another"], [counts.get("unlinked"), "unlinked"], [counts.get("none"), "with none"]].filter(([count]) => count);
  return element("div", { className: `card ${hue(column.label)}` }, element("h3", {}, `Objects by ${columnName(column.name)}`), bars(rows), note(rest.map(([count, what]) => `${commas(count)} ${what}`).join(" · ")));
}

// What one page says over and over comes after all that several pages say.
function mostSpokenOf(entities, counts) {
  const ordered = commonestFirst(entities.filter((one) => one.isShared), counts);
  const others = ordered.length < PER_TYPE ? commonestFirst(entities.filter((one) => !one.isShared), counts) : [];
  return commonestFirst([...ordered, ...others].slice(0, PER_TYPE), counts);
}

function commonest(filters) {
  const objects = corpus.objects.filter(inScope(filters));
  const counts = mentionCounts(sentencesIn(filters));
  const byLabel = Map.groupBy(widest(counts).filter((entity) => entity.linked), (entity) => entity.label);
  const cards = about.labels.filter((label) => byLabel.has(label)).map((label) =>
    element("div", { className: "card" },
      element("h3", {}, about.meanings[label] || label, " ", about.meanings[label] && element("small", {}, label)),
      chips(mostSpokenOf(byLabel.get(label), counts), counts),
      note(element("a", { href: addressOf("names", { type: label }) }, "All of this type"))));
  return [
    element("div", { className: "cards wide" }, ...linkedColumns().map((column) => objectsCard(objects, column))),
    element("h3", { className: "between" }, "Most mentioned"),
    cards.length ? element("div", { className: "cards" }, ...cards) : note("Nothing has been tagged here."),
  ];
}

function matchingNames(counts, filters) {
  const search = searchFor(filters.q);
  const fits = (entity) => (!filters.type || entity.label === filters.type) && (!search || search(entity, entity.name).length);
  return commonestFirst([...counts.keys()].filter(fits), counts);
}

function names(filters) {
  const counts = mentionCounts(sentencesIn(filters));
  const found = matchingNames(counts, filters);
  const list = element("div", { className: "names", lang: about.lang });
  return [status(counted(found.length, "name")), list, paged(list, found, (one) => chip(one, counts.get(one)), 200)];
}

const status = (text) => element("p", { id: "found", className: "note" }, text);

function sentences(filters) {
  const search = searchFor(filters.q);
  const isOfType = (entity) => !filters.type || entity.label === filters.type;
  // A mention is also found by the name that it counts as.
  const named = new Set(search ? [...corpus.entities.values()].filter((one) => isOfType(one) && search(one, one.name).length) : []);
  const isNamed = (mention) => lineOf(mention.entity).some((one) => named.has(one));
  const found = [];
  for (const sentence of sentencesIn(filters)) {
    const ofType = filters.type ? sentence.mentions.filter((one) => isOfType(one.entity)) : sentence.mentions;
    // With a type, the phrase must be in a mention of that type.
    const inText = search && ofType.length ? search(sentence).filter((hit) => !filters.type || ofType.some((one) => touches(one, hit))) : [];
    const byName = ofType.filter((one) => isNamed(one) && !inText.some((hit) => touches(one, hit)));
    if (search ? inText.length || byName.length : ofType.length) found.push({ sentence, hits: [...inText, ...byName].sort((a, b) => a.start - b.start) });
  }
  const counts = mentionCounts(named.size ? found.map(({ sentence }) => sentence) : []);
  const entities = commonestFirst([...named].filter((one) => counts.has(one)), counts);
  return [chips(entities.slice(0, 8), counts), status(`${commas(found.length)} of ${counted(corpus.sentences.length, "sentence")}`), ...sentenceList(found)];
}

// The widest entities, and those below the one that is chosen, each with its number of objects.
function columnFilter(column, objects, chosen) {
  const counts = objectCounts(objects, column);
  const opened = corpus.entities.has(+chosen) ? lineOf(corpus.entities.get(+chosen)) : [];
  for (const entity of opened) counts.set(entity, counts.get(entity) ?? 0);
  const options = (entities, depth) =>
    inReadingOrder(entities.filter((one) => counts.has(one)), counts).flatMap((one) => [
      element("option", { value: one.node }, `${"\u2003".repeat(depth)}${one.name} (${commas(counts.get(one))})`),
      ...(opened.includes(one) ? options(one.children, depth + 1) : []),
    ]);
  const others = ["unlinked", "none"].map((value) => element("option", { value }, `${value} (${commas(counts.get(value) ?? 0)})`));
  const select = element("select", { id: columnKey(column), name: columnKey(column) }, element("option", { value: "" }, "Any"), ...options(widest(counts), 0), ...others);
  select.value = chosen ?? "";
  return element("label", {}, `${columnName(column.name)} `, select);
}

function objects(filters) {
  const search = searchFor(filters.q);
  const textOf = (page) => (page.words ??= [page.title, ...Array.from(page.cells.values(), (cell) => cell.value)].join(" | "));
  const searched = corpus.objects.filter(inScope(filters)).filter((page) => !search || search(page, textOf(page)).length);
  const passes = (page, column) => {
    const chosen = filters[columnKey(column)];
    return !chosen || groupsOf(page.cells.get(column.name)).some((one) => one === chosen || one.node === +chosen);
  };
  const passing = (columns) => searched.filter((page) => columns.every((column) => passes(page, column)));
  const columns = linkedColumns();
  const selects = columns.map((column) => columnFilter(column, passing(columns.filter((other) => other !== column)), filters[columnKey(column)]));
  const found = passing(columns);
  return [element("div", { className: "filters" }, ...selects), status(`${commas(found.length)} of ${counted(corpus.objects.length, "object")}`), ...objectTable(found)];
}

function mondayOf(day) {
  const date = new Date(day);
  return new Date(date - ((date.getUTCDay() + 6) % 7) * 864e5).toISOString().slice(0, 10);
}

// A column for each week from the first to the last or, over many years, for each year.
function timeline(days) {
  const sorted = days.toSorted();
  const [first, last] = [sorted[0], sorted.at(-1)];
  if (!days.length || mondayOf(first) === mondayOf(last)) return null;
  const byYear = last.slice(0, 4) - first.slice(0, 4) > 2;
  const periodOf = byYear ? (day) => day.slice(0, 4) : mondayOf;
  const counts = new Map();
  for (let time = +new Date(mondayOf(first)); time <= new Date(last); time += 7 * 864e5) counts.set(periodOf(new Date(time).toISOString().slice(0, 10)), 0);
  for (const day of days) addTo(counts, periodOf(day));
  const most = Math.max(...counts.values());
  const columns = Array.from(counts, ([period, count]) => {
    const column = element("span", { title: `${byYear ? "" : "Week of "}${period}: ${count}` });
    column.style.height = `${(100 * count) / most}%`;
    return column;
  });
  return element("div", {}, element("div", { className: "timeline" }, ...columns), note(`Mentions by ${byYear ? "year" : "week"}, from ${first} to ${last}; at most ${commas(most)}.`));
}

function entity(filters) {
  const chosen = corpus.entities.get(+filters.node);
  if (!chosen) return [note("This page does not hold that entity.")];
  const isOwn = (mention) => lineOf(mention.entity).includes(chosen);
  const all = sentencesIn(filters).map((sentence) => ({ sentence, hits: sentence.mentions.filter(isOwn) })).filter(({ hits }) => hits.length);
  const found = all.map(({ sentence, hits }) => ({ sentence, hits: hits.filter((one) => Boolean(one.apart) === Boolean(filters.apart)) })).filter(({ hits }) => hits.length);
  const uses = found.flatMap(({ sentence, hits }) => hits.map((hit) => ({ page: sentence.page, text: sentence.text.slice(hit.start, hit.end), hit })));
  const others = all.reduce((sum, { hits }) => sum + hits.length, 0) - uses.length;
  const counts = mentionCounts(all.map(({ sentence }) => sentence));
  const spellings = new Map();
  for (const { text, hit } of uses) if (hit.entity === chosen) addTo(spellings, text);
  const written = [...spellings].sort((a, b) => b[1] - a[1]).slice(0, 12).map(([text, count]) => `${text} ${commas(count)}`);
  const described = corpus.objects.filter(inScope(filters)).filter((page) => [...page.cells.values()].some((cell) => cell.entity && isOwn(cell)));
  const column = chosen.linked && linkedColumns().find((one) => one.label === chosen.label);
  const switched = addressOf("entity", { node: chosen.node, apart: filters.apart ? "" : "1" });
  const above = lineOf(chosen).slice(0, -1).flatMap((one) => [entityLink(one), " › "]);

  document.querySelector("#entity h2").replaceChildren(...above, element("span", { lang: about.lang }, chosen.name));
  return [
    note([about.meanings[chosen.label] || chosen.label, yearsOf(chosen), !chosen.linked && "not linked"].filter(Boolean).join(" · ")),
    status(`${counted(uses.length, "mention")} in ${counted(found.length, "sentence")} of ${counted(new Set(uses.map((use) => use.page)).size, "document")}${filters.apart ? ", counted apart" : ""}`),
    others > 0 && note(element("a", { href: switched }, filters.apart ? `The ${counted(others, "other mention")}` : `${commas(others)} more in repeated sentences and credits, or of a disputed type`)),
    spellings.size > 1 && note("Written as ", element("span", { lang: about.lang }, written.join(" · "))),
    chips(inReadingOrder(commonestFirst(chosen.children.filter((one) => counts.has(one)), counts).slice(0, 60), counts), counts),
    timeline(uses.map((use) => use.page.day).filter(Boolean)),
    described.length > 0 && column && note(element("a", { href: addressOf("objects", { [columnKey(column)]: chosen.node }) }, `${counted(described.length, "object")} in the table`)),
    ...(described.length > 0 && !column ? [element("h3", { className: "between" }, counted(described.length, "object")), ...objectTable(described)] : []),
    ...sentenceList(found),
  ];
}
