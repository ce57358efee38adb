// Added to each page of a preview. It reports errors, and loads a new version when there is one.
(() => {
  const version = document.currentScript.dataset.version;
  const own = `${location.origin}/.repowright/`;
  const ask = window.fetch.bind(window);
  const reported = new Set();
  let leaving = false;
  addEventListener("pagehide", () => (leaving = true));
  addEventListener("pageshow", () => (leaving = false));

  function report(problem) {
    if (leaving || problem?.name === "AbortError" || reported.size >= 10) return;
    const said = String(problem?.message ? `${problem.name}: ${problem.message}` : problem);
    if (reported.has(said)) return;
    reported.add(said);
    const stack = String(problem?.stack ?? "").replace(said, "");
    const text = `${said}\n${stack}`.replace(/\n+/g, "\n").replaceAll(location.origin, "");
    const page = location.pathname.slice(0, 200);
    const body = JSON.stringify({ version, page, text: text.slice(0, 2400) });
    ask(`${own}error`, { method: "POST", body }).catch(() => {});
  }

  addEventListener(
    "error",
    (event) => {
      const address = event.target?.src || event.target?.href;
      if (event instanceof ErrorEvent) {
        // With no error it is the browser's own remark, or comes from another site's script.
        if (event.error == null) return;
        const place = `${event.filename}:${event.lineno}`;
        const { name = "Error", message = String(event.error), stack = "" } = event.error;
        report({ name, message, stack: stack.includes(event.filename) ? stack : `at ${place}` });
      } else if (typeof address === "string" && address.startsWith(`${location.origin}/`)) {
        if (address !== location.href) report(`${address} could not be loaded.`);
      }
    },
    true,
  );
  addEventListener("unhandledrejection", (event) => report(event.reason));
  // React catches what a page throws, and only logs it.
  const log = console.error;
  console.error = (...values) => {
    log.apply(console, values);
    const error = values.find((value) => value instanceof Error);
    if (error) report(error);
  };

  // A browser that blocks other sites' cookies refuses storage to a frame, and so any sign-in.
  // A frame's name outlasts a reload.
  const stores = {};
  for (const kind of ["localStorage", "sessionStorage"]) {
    try {
      window[kind].length;
    } catch {
      Object.defineProperty(window, kind, { value: standIn(kind) });
    }
  }
  function standIn(kind) {
    let items = new Map();
    try {
      items = new Map(JSON.parse(window.name)[kind]);
    } catch {}
    stores[kind] = [...items];
    const keep = () => void (window.name = JSON.stringify(Object.assign(stores, { [kind]: [...items] })));
    const store = {
      get length() {
        return items.size;
      },
      key: (place) => [...items.keys()][place] ?? null,
      getItem: (key) => items.get(String(key)) ?? null,
      setItem: (key, value) => keep(items.set(String(key), String(value))),
      removeItem: (key) => keep(items.delete(String(key))),
      clear: () => keep(items.clear()),
    };
    const item = (key) => ({ value: items.get(key), enumerable: true, configurable: true });
    return new Proxy(store, {
      get: (_, key) => (key in store ? store[key] : items.get(key)),
      set: (_, key, value) => !store.setItem(key, value),
      deleteProperty: (_, key) => !store.removeItem(key),
      has: (_, key) => key in store || items.has(key),
      ownKeys: () => [...items.keys()],
      getOwnPropertyDescriptor: (_, key) => (items.has(key) ? item(key) : undefined),
    });
  }

  async function forgetOffline() {
    for (const worker of await navigator.serviceWorker.getRegistrations()) await worker.unregister();
    for (const name of await caches.keys()) await caches.delete(name);
  }

  async function watch() {
    try {
      const now = document.hidden ? {} : await (await ask(`${own}state?${Date.now()}`)).json();
      if (now.version && now.version !== version) {
        leaving = true;
        await forgetOffline().catch(() => {});
        location.reload();
      }
    } catch {}
    setTimeout(watch, leaving ? 5000 : 700);
  }
  setTimeout(watch, 700);
})();
