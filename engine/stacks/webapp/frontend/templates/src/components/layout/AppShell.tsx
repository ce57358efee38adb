import * as Dialog from "@radix-ui/react-dialog";
import { Menu, X } from "lucide-react";
import { useState } from "react";
import { Outlet, ScrollRestoration } from "react-router";
import { Brand, Sidebar } from "./Sidebar";

export function AppShell() {
  return (
    <div className="min-h-dvh lg:pl-60">
      <a href="#main" className="card fixed -top-20 left-3 z-50 px-4 py-2 font-medium focus:top-3">
        Skip to content
      </a>
      <aside className="fixed inset-y-0 left-0 hidden w-60 border-r border-ink/10 bg-primary text-on-primary lg:block">
        <Sidebar />
      </aside>
      <header className="sticky top-0 z-30 flex h-14 items-center gap-2 border-b border-ink/10 bg-primary px-2 text-on-primary **:outline-on-primary lg:hidden">
        <Drawer />
        <Brand />
      </header>
      <main id="main" className="mx-auto max-w-7xl px-4 py-6 sm:px-8 sm:py-9">
        <Outlet />
      </main>
      {/* Pages opened by their address all have the key "default", and would share a position. */}
      <ScrollRestoration getKey={({ key, pathname }) => (key === "default" ? pathname : key)} />
    </div>
  );
}

function Drawer() {
  const [open, setOpen] = useState(false);
  return (
    <Dialog.Root open={open} onOpenChange={setOpen}>
      <Dialog.Trigger aria-label="Open menu" className="rounded-lg p-2.5">
        <Menu className="size-5" />
      </Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 animate-appear bg-black/50" />
        <Dialog.Content
          aria-describedby={undefined}
          className="fixed inset-y-0 left-0 z-50 w-72 bg-primary text-on-primary shadow-xl motion-safe:animate-slide-in"
          onClick={(event) => (event.target as Element).closest("a") && setOpen(false)}
        >
          <Dialog.Title className="sr-only">Menu</Dialog.Title>
          <Dialog.Close
            aria-label="Close menu"
            className="absolute top-5 -right-12 rounded-full bg-surface p-2 text-ink"
          >
            <X className="size-5" />
          </Dialog.Close>
          <Sidebar />
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
