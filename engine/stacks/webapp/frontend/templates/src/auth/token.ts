const KEY = "token";
const listeners = new Set<() => void>();

/** The bearer token. All tabs share it, so signing out in one signs out in all. */
export const tokenStore = {
  get: () => localStorage.getItem(KEY),
  set(token: string | null) {
    if (token) localStorage.setItem(KEY, token);
    else localStorage.removeItem(KEY);
    listeners.forEach((listener) => listener());
  },
  subscribe(listener: () => void) {
    listeners.add(listener);
    window.addEventListener("storage", listener);
    return () => {
      listeners.delete(listener);
      window.removeEventListener("storage", listener);
    };
  },
};
