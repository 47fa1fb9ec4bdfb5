const PAGE = 100, BINS = 20;
const view = { sort: null, descending: false, page: 0, range: null };
const byText = new Intl.Collator("en", { numeric: true }).compare;
const $ = (selector) => document.querySelector(selector);
const shown = (value, decimals) => (value === null ? "–" : value.toFixed(decimals));

// Text is only ever appended as text, so no name can become markup.
function element(tag, attributes, ...children) {
  const space = ["svg", "rect", "title"].includes(tag) ? "2000/svg" : "1999/xhtml";
  const made = document.createElementNS(`http://www.w3.org/${space}`, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function chosenRows() {
  const words = $("#search").value.toLowerCase().split(/\s+/);
  const statuses = [...document.querySelectorAll("[name=status]:checked")].map((box) => box.value);
  const chosen = rows.filter((row) => {
    const text = [row.case, row.patient, row.machine, row.reason].join(" ").toLowerCase();
    const inRange = !view.range || view.range.rows.has(row);
    return inRange && statuses.includes(row.status) && words.every((word) => text.includes(word));
  });
  return view.sort ? chosen.sort(order) : chosen;
}

// Missing values come last, whichever way the rest is sorted.
function order(first, second) {
  const [a, b] = [first[view.sort], second[view.sort]];
  if (a === null || b === null) return (a === null) - (b === null);
  return (typeof a === "number" ? a - b : byText(a, b)) * (view.descending ? -1 : 1);
}

function tableRow(row) {
  const folder = `./${encodeURIComponent(row.case)}`;
  const link = (content) => element("a", { href: `${folder}/report.html` }, content);
  const picture = () => element("img", { src: `${folder}/thumbnail.jpg`, loading: "lazy", alt: "" });
  const note = [row.mask_source === "corrected" ? "Corrected mask." : "", row.reason ?? ""].join(" ");
  return element("tr", {},
    element("td", {}, row.mask_source ? link(picture()) : ""),
    element("td", { class: "text case" },
      element("div", {}, row.mask_source ? link(row.case) : row.case),
      element("div", { class: "muted" }, row.patient ?? ""),
      element("div", { class: "muted" }, note)),
    element("td", { class: "text" }, element("span", { class: `status ${row.status}` }, row.status)),
    ...figures.map(([name, , decimals]) => element("td", {}, shown(row[name], decimals))));
}

function distribution(chosen, [name, heading, decimals]) {
  const sorted = chosen.filter((row) => row[name] !== null).sort((a, b) => a[name] - b[name]);
  const values = sorted.map((row) => row[name]);
  if (values.length < 2) return "";
  const [low, high] = [values[0], values.at(-1)];
  const median = (values[(values.length - 1) >> 1] + values[values.length >> 1]) / 2;
  const bins = Array.from({ length: BINS }, () => []);
  for (const row of sorted) {
    bins[Math.min(BINS - 1, Math.floor((BINS * (row[name] - low)) / (high - low || 1)))].push(row);
  }
  const tallest = Math.max(...bins.map((bin) => bin.length));
  const bars = bins.map((bin, at) => {
    if (!bin.length) return "";
    const label = `${heading} ${shown(bin[0][name], decimals)} to ${shown(bin.at(-1)[name], decimals)}`;
    const height = Math.max(bin.length / tallest, 0.05);
    const bar = element("rect", { x: at + 0.06, y: 1 - height, width: 0.88, height },
      element("title", {}, `${label}: ${bin.length}`));
    bar.onclick = () => change({ range: { label, rows: new Set(bin) } });
    return bar;
  });
  return element("section", { class: "card" },
    element("h3", {}, heading),
    element("div", { class: "muted" }, `median ${shown(median, decimals)} of ${values.length}`),
    element("svg", { viewBox: `0 0 ${BINS} 1`, preserveAspectRatio: "none" }, ...bars),
    element("div", { class: "ends muted" },
      element("span", {}, shown(low, decimals)), element("span", {}, shown(high, decimals))));
}

function change(changes) {
  Object.assign(view, { page: 0 }, changes);
  const chosen = chosenRows(), start = view.page * PAGE, end = Math.min(start + PAGE, chosen.length);
  const plotted = figures.filter(([name]) => !["hausdim", "occlusion_count"].includes(name));
  $("tbody").replaceChildren(...chosen.slice(start, end).map(tableRow));
  $("#distributions").replaceChildren(...plotted.map((figure) => distribution(chosen, figure)));
  $("#count").textContent = chosen.length ? `${start + 1} to ${end} of ${chosen.length}` : "No case matches";
  $("#back").disabled = start === 0;
  $("#on").disabled = end === chosen.length;
  $("#range").hidden = !view.range;
  $("#range").textContent = `${view.range?.label} ✕`;
  for (const button of document.querySelectorAll("[data-sort]")) {
    const direction = view.descending ? "descending" : "ascending";
    button.className = button.dataset.sort === view.sort ? direction : "";
  }
}

for (const button of document.querySelectorAll("[data-sort]")) {
  const sort = button.dataset.sort;
  button.onclick = () => change({ sort, descending: view.sort === sort && !view.descending });
}
$(".bar").oninput = () => change({});
$("#range").onclick = () => change({ range: null });
$("#back").onclick = () => change({ page: view.page - 1 });
$("#on").onclick = () => change({ page: view.page + 1 });
change({});
