import * as Radix from "@radix-ui/react-dialog";
import clsx from "clsx";
import { X } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useRef } from "react";

interface DialogProps {
  open?: boolean;
  onClose: () => void;
  title: ReactNode;
  description?: ReactNode;
  wide?: boolean;
  /** It asks before something that cannot be undone. */
  alert?: boolean;
  children?: ReactNode;
}

// React passes a portal's events up to whatever opened it, such as a card that can be dragged.
const keep = (event: SyntheticEvent) => event.stopPropagation();

export function Dialog(props: DialogProps) {
  const { open = true, onClose, title, description, wide, alert, children } = props;
  const opener = useRef<Element>(null);
  const body = useRef<HTMLDivElement>(null);

  function enter(event: Event) {
    opener.current = document.activeElement;
    const first = body.current?.querySelector<HTMLElement>("input, textarea, select, button");
    if (!first) return;
    event.preventDefault();
    first.focus();
  }

  function leave(event: Event) {
    event.preventDefault();
    if (opener.current instanceof HTMLElement) opener.current.focus();
  }

  return (
    <Radix.Root open={open} onOpenChange={(next) => next || onClose()}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 grid animate-appear grid-cols-1 place-items-center overflow-y-auto bg-black/50 p-4">
          <Radix.Content
            role={alert ? "alertdialog" : "dialog"}
            {...(description ? {} : { "aria-describedby": undefined })}
            className={clsx("card relative w-full p-6 shadow-xl", wide ? "max-w-2xl" : "max-w-lg")}
            onOpenAutoFocus={enter}
            onCloseAutoFocus={leave}
            onKeyDown={keep}
            onMouseDown={keep}
            onTouchStart={keep}
            onSubmit={keep}
          >
            <Radix.Title className="pr-8 text-xl font-semibold tracking-tight">{title}</Radix.Title>
            {description && (
              <Radix.Description className="mt-1.5 text-muted">{description}</Radix.Description>
            )}
            <div ref={body} className="mt-5">
              {children}
            </div>
            <Radix.Close
              aria-label="Close"
              className="absolute top-4 right-4 rounded-lg p-2 text-muted hover:bg-subtle hover:text-ink"
            >
              <X />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}
