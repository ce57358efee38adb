// The editor in the browser. desk.py is the other end of its messages.

const PAUSE_MS = 300;
const LONGEST_UNSENT_MS = 1500;
const ACE_PATIENCE_MS = 15000;
// For names that Ace's own list does not know, or gets wrong.
const MODES = [
  [/(^|\/)\.env\b|\.(zsh|bash)$/, "sh"],
  [/(^|\/)(uv|poetry|Cargo)\.lock$/, "toml"],
  [/(^|\/)(requirements[^/]*\.(txt|in)|\.\w+ignore|\.gitattributes)$/, "gitignore"],
  [/(^|\/)(Dockerfile|Containerfile)[^/]*$/, "dockerfile"],
  [/\.(cfg|editorconfig|npmrc)$/, "ini"],
  [/\.(jinja2?|j2)$/, "django"],
  [/\.(pyi|pyw)$/, "python"],
  [/\.[cm]js$/, "javascript"],
  [/\.[cm]ts$/, "typescript"],
  [/\.(jsonl|ipynb|webmanifest)$/, "json"],
  [/\.(svelte|astro)$/, "html"],
  [/\.mdx$/, "markdown"],
];
const COLOURS = ["background", "secondary-background", "text", "primary", "border"].concat(
  ["red", "orange", "green", "blue", "violet"].map((name) => `${name}-text`),
);
const tint = (name, percent) => `color-mix(in srgb, var(--${name}) ${percent}%, transparent)`;
const THEME = `
  html, body { background: var(--background); }
  .themed { position: fixed; inset: 6px 0 0; background: var(--background); color: var(--text);
    font: 13px/1.55 ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
  .themed .ace_gutter { background: var(--background); color: ${tint("text", 50)}; }
  .themed .ace_cursor { color: var(--primary); }
  .themed .ace_marker-layer .ace_selection { background: ${tint("primary", 28)}; }
  .themed .ace_marker-layer :is(.ace_bracket, .ace_selected-word) {
    outline: 1px solid ${tint("primary", 50)}; }
  .themed :is(.ace_active-line, .ace_gutter-active-line) { background: ${tint("text", 4)}; }
  .themed .faulty-line { position: absolute; background: ${tint("red-text", 10)}; }
  .themed .wanted-line { position: absolute; background: rgb(255 200 0 / 25%);
    box-shadow: inset 3px 0 var(--orange-text); }
  .themed :is(.ace_keyword, .ace_storage, .ace_heading) { color: var(--violet-text); }
  .themed .ace_keyword.ace_operator { color: inherit; }
  .themed :is(.ace_string, .ace_raw) { color: var(--green-text); }
  .themed :is(.ace_constant, .ace_attribute-name, .ace_list.ace_markup) { color: var(--orange-text); }
  .themed :is(.ace_function, .ace_support, .ace_variable, .ace_tag-name) { color: var(--blue-text); }
  .themed .ace_comment { color: ${tint("text", 58)}; font-style: italic; }
  .themed :is(.ace_heading, .ace_strong) { font-weight: bold; }
  .themed :is(.ace_search, .ace_search_field, .ace_searchbtn, .ace_button, .ace_tooltip) {
    background: var(--secondary-background); color: var(--text); border-color: var(--border); }`;

const boxes = new WeakMap();
const projects = new Map(); // Their buffers, which outlive a visit to another tab of the page.
let serial = 0;

export default function ({ parentElement, data, setStateValue }) {
  if (!boxes.get(parentElement)?.root.isConnected) {
    boxes.set(parentElement, mount(parentElement, data));
  }
  const box = boxes.get(parentElement);
  box.update(data, (message) => setStateValue("message", message));
  return box.close;
}

// A buffer is a file's text, and the text that the store was last known to have from it.
const fresh = (path, text) => ({ path, start: ++serial, serial: 0, seen: text, text, sent: [] });
const isUnstored = (buffer) => buffer.serial > 0;

// What the store does not have yet survives a reload in the browser's own storage.
function buffersOf(project) {
  if (!projects.has(project)) {
    projects.set(project, new Map());
    try {
      for (const { path, seen, text } of JSON.parse(sessionStorage.getItem(project) ?? "[]")) {
        projects.get(project).set(path, { ...fresh(path, seen), text, serial: ++serial });
      }
    } catch {} // Storage may be switched off.
  }
  return projects.get(project);
}

function backUp(project, typed) {
  try {
    sessionStorage.removeItem(project);
    if (typed.length) sessionStorage.setItem(project, JSON.stringify(typed));
  } catch {} // Or full.
}

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function mount(parent, { project, ace: address }) {
  const buffers = buffersOf(project);
  const frame = make("iframe", { title: "Code editor (streamlit_ace)", src: address });
  const area = make("textarea", { ariaLabel: "Text", spellcheck: false, wrap: "off" });
  const preview = make("div", { className: "preview", tabIndex: 0 });
  const status = make("span", { role: "status" });
  const swap = make("button", { title: "A simple text box, which suits screen readers too" });
  const [panes, foot] = [make("div", { className: "panes" }), make("div", { className: "foot" })];
  const root = make("div", { className: "root" });
  panes.append(frame, area, preview);
  foot.append(status, swap);
  root.append(panes, foot);
  parent.append(root);

  let data, post, order, ace, timer, waitingSince, jumped, previewed;
  let [plain, broken] = [false, false];
  const unstored = () => [...buffers.values()].filter(isUnstored);
  const typed = () => unstored().map(({ sent, refused, ...message }) => message);

  function send() {
    clearTimeout(timer);
    waitingSince = undefined;
    for (const buffer of unstored()) buffer.sent.push([buffer.serial, buffer.text]);
    backUp(project, typed());
    post({ desk: data.desk, typed: typed(), order, at: ++serial });
  }

  const flush = () => waitingSince && send();

  function edited(path, text) {
    Object.assign(buffers.get(path), { text, serial: ++serial });
    waitingSince ??= Date.now();
    clearTimeout(timer);
    timer = setTimeout(send, Date.now() - waitingSince > LONGEST_UNSENT_MS ? 0 : PAUSE_MS);
    tell();
  }

  function save() {
    order = { action: "save", serial: ++serial };
    send();
  }

  function acknowledge() {
    for (const [path, heard, stored] of data.heard) {
      const buffer = buffers.get(path);
      const sent = buffer?.sent.find(([number]) => number === heard);
      if (!sent) continue;
      buffer.refused = !stored;
      buffer.sent = buffer.sent.filter(([number]) => number > heard).concat(stored ? [] : [sent]);
      if (stored) buffer.seen = sent[1];
      if (stored && buffer.serial === heard) buffer.serial = 0;
    }
    backUp(project, typed());
  }

  function tell() {
    const waiting = unstored();
    if (waiting.some((buffer) => buffer.refused)) status.textContent = "Not stored";
    else if (waiting.length) status.textContent = "Storing…";
    else if (broken) status.textContent = "The editor did not load, so this is a plain text box.";
    else status.textContent = root.dataset.pane === "preview" ? "" : "What you type is kept.";
  }

  function draw() {
    const buffer = buffers.get(data.path);
    const pane = data.html !== null ? "preview" : plain || broken ? "plain" : "ace";
    root.dataset.pane = pane === "ace" && !ace ? "loading" : pane;
    swap.hidden = broken || pane === "preview";
    swap.textContent = plain ? "Full editor" : "Plain editor";
    tell();
    if (pane === "preview" && previewed !== data.html) preview.innerHTML = previewed = data.html;
    if (pane === "plain" && area.value !== buffer.text) area.value = buffer.text;
    if (root.dataset.pane === "ace") ace.show(buffer, data.findings, getComputedStyle(root));
    if (pane === "preview" || root.dataset.pane === "loading") return;
    root.dataset.path = data.path;
    const jump = JSON.stringify([data.path, data.line, data.jumps, pane]);
    if (jump !== jumped) (pane === "ace" ? ace.jump : jumpInArea)(data.line);
    jumped = jump;
  }

  function jumpInArea(line) {
    const lines = area.value.split("\n");
    const row = Math.min(line ?? 1, lines.length) - 1;
    const start = lines.slice(0, row).reduce((sum, one) => sum + one.length + 1, 0);
    if (line) area.focus({ preventScroll: true });
    area.setSelectionRange(start, start + (line ? lines[row].length : 0));
    area.scrollTop = row * parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 2;
  }

  function giveUp() {
    broken = !ace;
    draw();
  }

  const patience = setTimeout(giveUp, ACE_PATIENCE_MS);
  frame.addEventListener("load", () => {
    ace = undefined;
    try {
      // On a click, what another tab has typed is fetched before more is typed here.
      const leave = () => swap.focus();
      ace = driveAce(frame.contentWindow, { edited, save, leave, focus: send, blur: flush });
    } catch (error) {
      console.warn("Ace did not load.", error);
    }
    giveUp();
  });
  area.addEventListener("input", () => edited(data.path, area.value));
  area.addEventListener("blur", flush);
  area.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  });
  swap.addEventListener("click", () => {
    plain = !plain;
    draw();
  });
  // Streamlit cannot see that a field in here has the focus, and would take "r" as "rerun".
  for (const name of ["keydown", "keyup"]) {
    root.addEventListener(name, (event) => event.stopPropagation());
  }
  const listening = new AbortController();
  const listen = (name, handle) =>
    window.addEventListener(name, handle, { capture: true, signal: listening.signal });
  listen("pointerdown", flush);
  listen("visibilitychange", () => (document.hidden ? flush() : send()));
  listen("beforeunload", (event) => {
    backUp(project, typed());
    if (unstored().some((buffer) => buffer.refused)) event.preventDefault();
  });

  function update(next, poster) {
    const newDesk = next.desk !== data?.desk;
    [data, post] = [next, poster];
    acknowledge();
    const buffer = buffers.get(data.path);
    if (data.text !== null && (!buffer || (!isUnstored(buffer) && buffer.text !== data.text))) {
      buffers.set(data.path, fresh(data.path, data.text));
    }
    if (newDesk) order = undefined;
    if (newDesk && unstored().length) send();
    draw();
  }

  function close() {
    clearTimeout(timer);
    clearTimeout(patience);
    listening.abort();
    backUp(project, typed());
    root.remove();
  }

  return { root, update, close };
}

function driveAce({ ace, document: page }, on) {
  const { Range } = ace.require("ace/range");
  const editor = ace.edit(page.body.appendChild(page.createElement("div")));
  const sessions = new Map(); // One a file, for its undo history and its place.
  const modes = new Promise((loaded) => ace.config.loadModule("ace/ext/modelist", loaded));
  let [loading, marks, wanted] = [false, [], undefined];

  page.head.append(make("style", { textContent: THEME }));
  editor.setTheme({ cssClass: "themed", cssText: " " });
  editor.setOptions({ showPrintMargin: false, fixedWidthGutter: true, scrollPastEnd: 0.3 });
  editor.textInput.getElement().ariaLabel = "Code. Escape leaves it.";
  editor.commands.addCommands([
    { name: "save", bindKey: { win: "Ctrl-S", mac: "Command-S" }, exec: on.save },
    { name: "leave", bindKey: "Escape", exec: on.leave },
  ]);
  editor.on("focus", () => on.focus());
  editor.on("mousedown", () => editor.isFocused() && on.focus());
  editor.on("blur", () => on.blur());

  function open({ path, text }) {
    const session = ace.createEditSession("");
    session.setOptions({ useWorker: false, newLineMode: "unix", wrap: /\.(md|txt)$/.test(path) });
    session.setValue(text);
    session.setUseSoftTabs(!/^\t/m.test(text) && !path.endsWith("Makefile"));
    session.setTabSize(path.endsWith(".py") ? 4 : 2);
    modes.then((list) => {
      const script = text.startsWith("#!") && (/^.*python/.test(text) ? "python" : "sh");
      const known = MODES.find(([names]) => names.test(path))?.[1] ?? list.getModeForPath(path).name;
      session.setMode(`ace/mode/${(known === "text" && script) || known}`);
    });
    session.on("change", () => {
      if (loading) return;
      unmark();
      on.edited(path, session.getValue());
    });
    sessions.set(path, session);
    return session;
  }

  // Only the part that differs, so that the cursor stays, and undo brings the old text back.
  function load(session, text) {
    const old = session.getValue();
    if (old === text) return;
    const most = Math.min(old.length, text.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === text[head]) head++;
    while (tail < most - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const [start, end] = [head, old.length - tail].map((at) => session.doc.indexToPosition(at));
    loading = true;
    session.markUndoGroup();
    session.replace(Range.fromPoints(start, end), text.slice(head, text.length - tail));
    session.markUndoGroup();
    loading = false;
  }

  function markLine(line, className) {
    const { session } = editor;
    const row = Math.min(line, session.getLength()) - 1;
    const id = session.addMarker(new Range(row, 0, row, Infinity), className, "fullLine");
    return () => session.removeMarker(id);
  }

  function unmark() {
    wanted?.();
    wanted = undefined;
  }

  function show(buffer, findings, style) {
    const colours = page.documentElement.style;
    for (const name of COLOURS) {
      colours.setProperty(`--${name}`, style.getPropertyValue(`--st-${name}-color`));
    }
    colours.colorScheme = style.colorScheme;
    const session = sessions.get(buffer.path) ?? open(buffer);
    load(session, buffer.text);
    if (editor.session !== session) editor.setSession(session);
    for (const remove of marks) remove();
    marks = findings.map(([line]) => markLine(line, "faulty-line"));
    session.setAnnotations(findings.map(([line, text]) => ({ row: line - 1, text, type: "error" })));
  }

  function jump(line) {
    unmark();
    if (!line) return;
    const row = Math.min(line, editor.session.getLength());
    editor.resize(true);
    editor.gotoLine(row, 0, false);
    editor.scrollToLine(row - 1, true, false);
    wanted = markLine(row, "wanted-line");
  }

  return { show, jump };
}
