// The address holds the view and its filters, as in #sentences?q=故宫&type=MC. All that is shown follows from it.
const SCOPE = ["domain", "from", "to"]; // these go with the reader from view to view
const VIEWS = {
  commonest: { show: commonest, filters: ["q", ...SCOPE] },
  objects: { show: objects, filters: ["q", ...SCOPE] },
  names: { show: names, filters: ["q", "type", ...SCOPE] },
  sentences: { show: sentences, filters: ["q", "type", ...SCOPE] },
  entity: { show: entity, filters: ["q", ...SCOPE] },
};
const SEARCHED = ["objects", "names", "sentences"]; // a search from any other view goes to the sentences
const form = document.getElementById("filters");

function current() {
  const [, named, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const view = document.getElementById(named)?.matches("main > section") ? named : "commonest";
  return { view, filters: { q: "", ...Object.fromEntries(new URLSearchParams(query)) } };
}

function addressOf(view, filters) {
  const kept = Object.entries(current().filters).filter(([name]) => SCOPE.includes(name));
  const given = Object.entries({ ...Object.fromEntries(kept), ...filters }).filter(([, value]) => value);
  return `#${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

function render() {
  const { view, filters } = current();
  const focused = document.activeElement.id;
  for (const control of form.elements) {
    if (control.value !== (filters[control.name] ?? "")) control.value = filters[control.name] ?? "";
    control.closest("label").hidden = !VIEWS[view]?.filters.includes(control.name);
    filters[control.name] = control.value; // a type or domain that the page does not have filters nothing
  }
  for (const section of document.querySelectorAll("main > section")) {
    section.hidden = section.id !== view;
    section.querySelector(".view")?.replaceChildren();
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.href = addressOf(link.dataset.view, SEARCHED.includes(link.dataset.view) ? { q: filters.q } : {});
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }
  document.querySelector(`#${view} .view`)?.append(...VIEWS[view].show(filters).filter(Boolean));
  document.getElementById("said").textContent = document.getElementById("found")?.textContent ?? "";
  document.getElementById(focused)?.focus();
}

function changed({ target: control }) {
  const { view, filters } = current();
  if (!control.name || (filters[control.name] ?? "") === control.value) return;
  const isSearch = control.name === "q";
  const leaves = isSearch && !SEARCHED.includes(view);
  const address = addressOf(leaves ? "sentences" : view, { ...(leaves ? {} : filters), [control.name]: control.value });
  // A search is one step for Back, however many keys it takes.
  history[isSearch && filters.q ? "replaceState" : "pushState"](null, "", address);
  render();
}

loadCorpus().then(() => {
  render();
  document.body.classList.add("ready");
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("input", changed);
  addEventListener("hashchange", () => {
    render();
    document.querySelector(`#${current().view} h2`).focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  // A search folds every text once, and the reader's first need not wait for that.
  setTimeout(() => sentences({ q: "warming up" }), 50);
});
