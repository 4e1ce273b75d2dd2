// The front page. It asks /process for CoNLL-U, and /draw for a few of its sentences at a time.

const SENTENCES_AT_A_TIME = 20;
const COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel"];
const INPUT_PARAMETERS = {
  text: { tokenizer: "" },
  lines: { tokenizer: "presegmented" },
  tokens: { input: "horizontal" },
  conllu: { input: "conllu" },
};

const element = (id) => document.getElementById(id);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

let componentsOfModel = {};
let fileStem = "annotated";
// What is on show: the request's parameters, its CoNLL-U, and that cut into sentences.
let result = null;
// Cancels what is under way when a new text is sent.
let pending = new AbortController();

async function ask(path, parameters) {
  const options = { signal: pending.signal };
  if (parameters) {
    options.method = "POST";
    options.body = new FormData();
    for (const [name, value] of Object.entries(parameters)) {
      // As a Blob, a text keeps its line ends. A form would turn each into CRLF.
      options.body.append(name, name === "data" ? new Blob([value]) : value);
    }
  }
  const reply = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

// Wraps an action so that its failure is shown on the page.
function reporting(action) {
  return async (event) => {
    element("error").textContent = "";
    try {
      await action(event);
    } catch (error) {
      if (error.name !== "AbortError") element("error").textContent = error.message;
    }
  };
}

async function listModels() {
  componentsOfModel = (await ask("models")).models;
  element("model").replaceChildren(...Object.keys(componentsOfModel).map((name) => new Option(name)));
}

async function openFile() {
  const [file] = element("file").files;
  if (!file) return;
  const bytes = await file.arrayBuffer();
  element("file").value = "";
  try {
    element("text").value = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8 and open it again.`);
  }
  fileStem = `${file.name.replace(/\.[^.]*$/, "")}-annotated`;
  if (/\.conllu$/i.test(file.name)) element("format").value = "conllu";
  else if (element("format").value === "conllu") element("format").value = "text";
  element("form").requestSubmit();
}

async function annotate(event) {
  event.preventDefault();
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  const model = element("model").value;
  const parameters = { data: element("text").value, model, ...INPUT_PARAMETERS[element("format").value] };
  for (const component of componentsOfModel[model] ?? []) {
    if (component !== "tokenizer") parameters[component] = "";
  }
  if (element("confidence").checked) parameters.confidence = "";

  element("status").textContent = "Annotating…";
  element("sentences").ariaBusy = true;
  element("more").hidden = element("actions").hidden = true;
  let conllu = "";
  try {
    conllu = (await ask("process", parameters)).result;
  } finally {
    if (!signal.aborted) clearResult();
  }
  result = { parameters, conllu, sentences: conllu.split("\n\n").filter(Boolean), shown: 0 };
  const words = conllu.match(/^\d+\t/gm)?.length ?? 0;
  element("status").textContent =
    `${counted(result.sentences.length, "sentence")}, ${counted(words, "word")}`;
  element("actions").hidden = false;
  element("legend").hidden = !("confidence" in parameters);
  await showMore();
}

function clearResult() {
  element("status").textContent = "";
  element("legend").hidden = true;
  element("sentences").ariaBusy = false;
  element("sentences").replaceChildren();
}

// Draws the next few sentences, and returns the first of them.
async function showMore() {
  const start = result.shown;
  const next = result.sentences.slice(start, start + SENTENCES_AT_A_TIME);
  const reply = await ask("draw", { data: next.join("\n\n") });
  if (result.shown !== start) return undefined; // The button was pressed twice.
  const sections = reply.sentences.map((sentence, index) => sentenceSection(sentence, start + index + 1));
  element("sentences").append(...sections);
  element("threshold").textContent = percent(reply.doubtful_below);
  result.shown += next.length;
  const left = result.sentences.length - result.shown;
  element("more").hidden = !left;
  element("more").textContent = `Show more (${counted(left, "sentence")} left)`;
  return sections[0];
}

function sentenceSection(sentence, number) {
  const section = element("sentence").content.firstElementChild.cloneNode(true);
  const [heading, drawing, words] = section.children;
  heading.dir = drawing.dir = sentence.direction;
  heading.querySelector(".number").textContent = number;
  heading.querySelector("bdi").textContent = sentence.text;
  heading.querySelector("bdi").dir = sentence.direction;
  // The only markup that the page takes from a reply. The server has escaped the words in it.
  drawing.innerHTML = sentence.svg;
  drawing.ariaLabel = `Tree of sentence ${number}`;
  words.ariaLabel = `Words of sentence ${number}`;
  for (const { cells, doubts } of sentence.rows) {
    const row = words.querySelector("tbody").insertRow();
    COLUMNS.forEach((column, index) => fillCell(row.insertCell(), cells[index], column, doubts[column]));
  }
  return section;
}

function fillCell(cell, value, column, probability) {
  const text = cell.appendChild(document.createElement("bdi"));
  text.textContent = value === "_" && column !== "form" ? "" : value;
  if (column === "feats") text.textContent = text.textContent.replaceAll("|", " ");
  if (probability === undefined) return;
  cell.className = "doubtful";
  cell.appendChild(document.createElement("small")).textContent = `? ${percent(probability)}`;
}

function percent(probability) {
  return `${Math.floor(100 * probability + 1e-9)}%`;
}

async function download(event) {
  const output = event.target.dataset.download;
  const text =
    output === "conllu" ? result.conllu : (await ask("process", { ...result.parameters, output })).result;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  link.download = `${fileStem}.${output}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

element("form").addEventListener("submit", reporting(annotate));
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element("form").requestSubmit();
});
element("text").addEventListener("input", () => (fileStem = "annotated"));
element("open").addEventListener("click", () => element("file").click());
element("file").addEventListener("change", reporting(openFile));
element("more").addEventListener("click", reporting(async () => (await showMore())?.firstElementChild.focus()));
element("tables").addEventListener("change", (event) =>
  element("sentences").classList.toggle("no-tables", !event.target.checked),
);
for (const button of document.querySelectorAll("[data-download]")) {
  button.addEventListener("click", reporting(download));
}
reporting(listModels)();
