const $ = (selector) => document.querySelector(selector);
let reader, order, at, scores = {};
const storeName = () => `angiometry ${study} ${reader.toLowerCase()}`;

// One order for each reader, the same whenever they come back.
function shuffled(list, seedText) {
  let state = [...seedText].reduce((sum, letter) => Math.imul(sum ^ letter.codePointAt(0), 16777619), 1);
  const random = () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (mixed ^ (mixed >>> 15)) >>> 0;
  };
  return list.map((item) => [random(), item]).sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

function warn(text) {
  $("#warning").textContent = text;
  $("#warning").hidden = false;
}

// Reading before writing keeps what the same reader has scored in another tab.
function remember(more) {
  try {
    scores = { ...scores, ...JSON.parse(localStorage.getItem(storeName())), ...more };
    localStorage.setItem(storeName(), JSON.stringify(scores));
  } catch {
    Object.assign(scores, more);
    warn("This browser does not let the page keep your scores. Download them before you close it.");
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

function firstUnscored() {
  const place = order.findIndex((item) => !scores[item.file]);
  return place < 0 ? order.length : place;
}

function show(place) {
  at = Math.max(0, Math.min(place, order.length));
  const item = order[at], done = order.filter((one) => scores[one.file]).length;
  $("progress").value = done;
  $("#place").textContent = item ? `${reader} · ${at + 1} of ${order.length}` : reader;
  $("#current").hidden = !item;
  $("#end").hidden = Boolean(item);
  $("#end h2").textContent = `You have scored ${done} of ${order.length}.`;
  $("#download").className = item ? "" : "main";
  if (!item) return;
  const isVideo = item.file.endsWith(".webm"), media = document.createElement(isVideo ? "video" : "img");
  if (isVideo) Object.assign(media, { autoplay: true, loop: true, muted: true, controls: true });
  else media.onclick = () => media.classList.toggle("zoomed");
  media.onerror = () => warn("A picture or video cannot be shown. Unpack the study's whole folder, and open the page from there.");
  media.src = item.file;
  $("#stage").replaceChildren(media);
  for (const button of $("#scores").querySelectorAll("button")) {
    button.ariaPressed = scores[item.file] === Number(button.value);
  }
}

function score(value) {
  if (!order[at]) return;
  remember({ [order[at].file]: value });
  show(at + 1 < order.length ? at + 1 : firstUnscored());
}

// A leading apostrophe keeps a spreadsheet from running a name as a formula.
const cell = (text) => `"${text.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

$("#download").onclick = () => {
  remember({});
  const lines = order.map((item) => [item.case, cell(reader), item.view, scores[item.file] ?? ""].join());
  const file = new Blob(["\ufeffcase,reader,view,score\r\n", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `scores-${reader}.csv` }).click();
};

$("#welcome").onsubmit = (event) => {
  event.preventDefault();
  reader = $("#reader").value.trim();
  order = views.flatMap((view) => shuffled(items.filter((item) => item.view === view), storeName() + view));
  remember({});
  $("#welcome").hidden = true;
  $("#scoring").hidden = false;
  show(firstUnscored());
};

$("#scores").onclick = (event) => event.target.value && score(Number(event.target.value));

document.onkeydown = (event) => {
  if (!order || event.ctrlKey || event.metaKey || event.altKey) return;
  const video = $("#stage video");
  // A held key must not score one case after another unseen.
  if (/^\d$/.test(event.key)) event.repeat || score(Number(event.key) || 10);
  else if (event.key === "ArrowLeft" || event.key === "Backspace") show(at - 1);
  else if (event.key === "ArrowRight") show(at + 1);
  else if (event.key === " " && order[at]) video && (video.paused ? video.play() : video.pause());
  else return;
  event.preventDefault();
};
