// The file tree. Names and contents are only ever set as text.

const MAX_NAMES = 100;
const ICONS = [
  [/\.(png|jpe?g|gif|webp|avif|svg|ico|bmp)$/i, "image"],
  [/\.(py|[cm]?[jt]sx?|html?|s?css|sh|sql|go|rs|java|rb|php|c|h|cpp)$/i, "code"],
  [/\.(json|ya?ml|toml|ini|cfg|lock|xml)$/i, "data_object"],
  [/\.(csv|tsv)$/i, "table"],
  [/./, "description"],
];
const byName = new Intl.Collator("en", { numeric: true }).compare;
const trees = new WeakMap();
const unfolded = new Map(); // By desk, so that it outlives a visit to another tab.
let serial = 0;

export default function ({ parentElement, data, setStateValue }) {
  if (!trees.get(parentElement)?.root.isConnected) trees.set(parentElement, mount(parentElement));
  trees.get(parentElement).update(data, (message) => setStateValue("message", message));
}

function make(tag, className, attributes = {}, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const icon = (name) => make("span", "icon", { "data-icon": name, "aria-hidden": true });
const mark = (className, title, ...children) => make("span", className, { title }, ...children);
const parentOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);
const fileIcon = (path) => icon(ICONS.find(([pattern]) => pattern.test(path))[1]);

function* foldersAbove(path) {
  for (let folder = parentOf(path); folder; folder = parentOf(folder)) yield folder;
}

function index(paths) {
  const folders = new Map([["", { folders: [], files: [] }]]);
  const folder = (path) => {
    if (!folders.has(path)) {
      folders.set(path, { folders: [], files: [] });
      folder(parentOf(path)).folders.push(path);
    }
    return folders.get(path);
  };
  for (const path of paths) folder(parentOf(path)).files.push(path);
  return folders;
}

function mount(parent) {
  const search = make("input", "", {
    type: "search",
    placeholder: "Search files",
    "aria-label": "Search names and contents",
    maxlength: 200,
    spellcheck: false,
  });
  const tool = (name, title, action) => {
    const button = make("button", "tool", { title, "aria-label": title }, icon(name));
    button.onclick = () => send({ action, path: currentFolder() });
    return button;
  };
  const tools = [tool("note_add", "New file", "new"), tool("upload", "Upload files", "upload")];
  const list = make("div", "list", { role: "tree", "aria-label": "Files" });
  const menu = make("div", "menu", { role: "menu", hidden: "" });
  const root = make("div", "root", {}, make("div", "bar", {}, search, ...tools), list, menu);
  parent.append(root);

  let data, post, folders, open, order, cursor, drawn, timer;
  const rows = () => [...list.querySelectorAll(".row")];
  const rowAt = (id) => list.querySelector(`[data-id="${CSS.escape(id ?? "")}"]`);
  const currentFolder = () => (folders.has(cursor) ? cursor : parentOf(data.selected));
  const filesAt = (path) => data.paths.filter((one) => one === path || one.startsWith(`${path}/`));

  function send(wanted) {
    if (wanted) order = { ...wanted, serial: ++serial };
    post({ desk: data.desk, words: search.value.trim(), order });
  }

  function row(path, level, label, ...children) {
    const attributes = { role: "treeitem", "aria-level": level, "aria-label": label, tabindex: -1 };
    const element = make("div", "row", attributes, ...children);
    element.dataset.path = element.dataset.id = element.title = path;
    element.style.setProperty("--level", level);
    return element;
  }

  function marker() {
    const withFolders = (paths) => new Set(paths.flatMap((path) => [path, ...foldersAbove(path)]));
    const drafts = withFolders(data.drafts);
    const faulty = withFolders(data.findings.map(([path]) => path));
    const [counts, locked] = [new Map(data.findings), new Set(data.locked)];
    return (path) =>
      [
        locked.has(path) && mark("locked", "Locked", icon("lock")),
        faulty.has(path) && mark("faulty", "Has problems", String(counts.get(path) ?? "!")),
        drafts.has(path) && mark("draft", "Not saved yet"),
      ].filter(Boolean);
  }

  function* branch(path, level, marks) {
    const entry = (one, picture) => {
      const name = make("span", "name", {}, nameOf(one));
      const more = mark("more", "Rename, lock or delete", icon("more_horiz"));
      const shown = marks(one);
      const element = row(one, level, nameOf(one), picture, name, more, ...shown);
      element.ariaDescription = shown.map((each) => each.title).join(", ");
      return element;
    };
    for (const folder of folders.get(path).folders.sort(byName)) {
      const element = entry(folder, icon(open.has(folder) ? "expand_more" : "chevron_right"));
      element.ariaExpanded = open.has(folder);
      yield element;
      if (open.has(folder)) yield* branch(folder, level + 1, marks);
    }
    for (const file of folders.get(path).files.sort(byName)) yield entry(file, fileIcon(file));
  }

  function* results(words, marks) {
    const parts = words.toLowerCase().split(/\s+/);
    const named = data.paths.filter((path) => parts.every((p) => path.toLowerCase().includes(p)));
    const inName = (path) => nameOf(path).toLowerCase().includes(parts.at(-1));
    const title = (path) => [
      fileIcon(path),
      make("span", "name", {}, nameOf(path), make("small", "", {}, parentOf(path))),
    ];
    named.sort((a, b) => inName(b) - inName(a));
    if (named.length) yield make("div", "heading", {}, "Names");
    for (const path of named.slice(0, MAX_NAMES)) {
      yield row(path, 1, path, ...title(path), ...marks(path));
    }
    if (data.search.words !== words) return yield make("div", "note", {}, "Searching…");
    if (data.search.hits.length) yield make("div", "heading", {}, "Inside files");
    let last;
    for (const [path, line, before, match, after] of data.search.hits) {
      if (path !== last) yield make("div", "file", { title: path }, ...title(path));
      last = path;
      const text = make("span", "name", {}, before, make("mark", "", {}, match), after);
      const element = row(path, 1, `${path}, line ${line}`, mark("line", "Line", `${line}`), text);
      Object.assign(element.dataset, { line, id: `${path}:${line}` });
      yield element;
    }
    if (data.search.more || named.length > MAX_NAMES) {
      yield make("div", "note", {}, "There are more. Type more words to narrow it down.");
    } else if (!named.length && !data.search.hits.length) {
      yield make("div", "note", {}, "No file has those words.");
    }
  }

  function draw() {
    const words = search.value.trim();
    const state = JSON.stringify([{ ...data, selected: "" }, words, [...open]]);
    if (state !== drawn) {
      drawn = state;
      const focused = list.matches(":focus-within");
      list.replaceChildren(...(words ? results(words, marker()) : branch("", 1, marker())));
      if (focused) rowAt(cursor)?.focus({ preventScroll: true });
    }
    select(data.selected);
  }

  function select(path) {
    list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    rowAt(path)?.setAttribute("aria-selected", true);
    list.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
    (rowAt(cursor) ?? list.querySelector(".row"))?.setAttribute("tabindex", 0);
  }

  function activate(element) {
    const { path, line } = element.dataset;
    if (element.ariaExpanded) {
      if (!open.delete(path)) open.add(path);
      return draw();
    }
    select(path);
    send({ action: "open", path, line });
  }

  function showMenu(element) {
    const { path } = element.dataset;
    const locks = new Set(data.locked);
    const locked = filesAt(path).every((one) => locks.has(one));
    const items = [
      ...(element.ariaExpanded ? [["note_add", "New file here", "new"]] : []),
      ["edit", "Rename", "rename"],
      locked ? ["lock_open", "Unlock", "unlock"] : ["lock", "Lock", "lock"],
      ["delete", "Delete", "delete"],
    ];
    menu.replaceChildren(
      ...items.map(([name, label, action]) => {
        const item = make("button", "", { role: "menuitem" }, icon(name), label);
        item.onmousedown = (event) => event.preventDefault(); // Safari would blur the menu.
        item.onclick = () => {
          rowAt(cursor)?.focus();
          send({ action, path });
        };
        return item;
      }),
    );
    menu.hidden = false;
    const below = element.getBoundingClientRect().bottom - root.getBoundingClientRect().top;
    menu.style.top = `${Math.min(below, root.clientHeight - menu.offsetHeight - 4)}px`;
    menu.firstChild.focus();
  }

  function pressed(event) {
    const element = event.target.closest(".row");
    if (!element || event.ctrlKey || event.metaKey || event.altKey) return;
    const [all, { path }, expanded] = [rows(), element.dataset, element.ariaExpanded];
    const at = all.indexOf(element);
    const startsWithKey = (one) => one.ariaLabel.toLowerCase().startsWith(event.key.toLowerCase());
    const keys = {
      ArrowDown: () => all[at + 1]?.focus(),
      ArrowUp: () => (all[at - 1] ?? search).focus(),
      Home: () => all[0].focus(),
      End: () => all.at(-1).focus(),
      ArrowRight: () => (expanded === "false" ? activate(element) : expanded && all[at + 1].focus()),
      ArrowLeft: () => (expanded === "true" ? activate(element) : rowAt(parentOf(path))?.focus()),
      Enter: () => activate(element),
      " ": () => activate(element),
      F2: () => send({ action: "rename", path }),
      Delete: () => send({ action: "delete", path }),
      "/": () => search.focus(),
    };
    const typeAhead = () => [...all.slice(at + 1), ...all].find(startsWithKey)?.focus();
    const act = keys[event.key] ?? (event.key.length === 1 && typeAhead);
    if (!act) return;
    event.preventDefault();
    act();
  }

  list.addEventListener("keydown", pressed);
  list.addEventListener("focusin", (event) => {
    cursor = event.target.closest(".row")?.dataset.id ?? cursor;
  });
  list.addEventListener("click", (event) => {
    const element = event.target.closest(".row");
    if (element) (event.target.closest(".more") ? showMenu : activate)(element);
  });
  list.addEventListener("contextmenu", (event) => {
    const element = event.target.closest(".row");
    if (!element) return;
    event.preventDefault();
    showMenu(element);
  });
  menu.addEventListener("focusout", (event) => (menu.hidden = !menu.contains(event.relatedTarget)));
  menu.addEventListener("keydown", (event) => {
    const next = {
      ArrowDown: event.target.nextSibling ?? menu.firstChild,
      ArrowUp: event.target.previousSibling ?? menu.lastChild,
      Escape: rowAt(cursor),
    }[event.key];
    if (next) event.preventDefault();
    next?.focus();
  });
  search.addEventListener("input", () => {
    list.scrollTop = 0;
    draw();
    clearTimeout(timer);
    timer = setTimeout(send, 250);
  });
  search.addEventListener("keydown", (event) => {
    const first = list.querySelector(".row");
    if (first && event.key === "Enter" && search.value) activate(first);
    if (first && event.key === "ArrowDown") first.focus();
  });
  // Streamlit cannot see that a field in here has the focus, and would take "r" as "rerun".
  for (const name of ["keydown", "keyup"]) {
    root.addEventListener(name, (event) => event.stopPropagation());
  }

  function update(next, poster) {
    const [moved, newDesk] = [next.selected !== data?.selected, next.desk !== data?.desk];
    if (!unfolded.has(next.desk)) unfolded.set(next.desk, open ?? new Set());
    if (!data) search.value = next.search.words;
    if (newDesk) order = undefined;
    [data, post, folders, open] = [next, poster, index(next.paths), unfolded.get(next.desk)];
    if (moved) for (const folder of foldersAbove(data.selected)) open.add(folder);
    if (moved && !list.matches(":focus-within")) cursor = data.selected;
    draw();
    if (newDesk && search.value.trim() !== data.search.words) send();
    const shown = moved && !search.value && rowAt(data.selected);
    const offset = shown ? shown.offsetTop - list.scrollTop : 0;
    if (offset < 0 || offset > list.clientHeight - 20) {
      list.scrollTop = shown.offsetTop - list.clientHeight / 2;
    }
  }

  return { root, update };
}
