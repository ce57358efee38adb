import { useEffect, useState } from "react";
import { useParams } from "react-router";
import { APP_TITLE } from "@/config";

export function useDocumentTitle(title?: string) {
  useEffect(() => {
    document.title = title ? `${title} · ${APP_TITLE}` : APP_TITLE;
  }, [title]);
}

/** The value, once it has stopped changing. */
export function useDebounced<T>(value: T, delay = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return settled;
}

/** A row's id from a piece of the address, or null if it cannot be one. */
export function parseId(text: string | null | undefined): number | null {
  return text && /^[1-9]\d{0,8}$/.test(text) ? Number(text) : null;
}

/** The `:id` in this page's address, or 0, which no row has. */
export function useRowId(): number {
  return parseId(useParams().id) ?? 0;
}
