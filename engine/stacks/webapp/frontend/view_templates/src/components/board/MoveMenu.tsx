import * as Menu from "@radix-ui/react-dropdown-menu";
import { Ellipsis } from "lucide-react";
import { HUES, hueStyle } from "../ui/Badge";
import type { Heading } from "./useBoard";

interface MoveMenuProps {
  label: string;
  targets: Heading[];
  onMove: (target: Heading) => void;
}

export function MoveMenu({ label, targets, onMove }: MoveMenuProps) {
  return (
    // Pressing the menu must not start a drag of the card around it.
    <div
      onMouseDown={(event) => event.stopPropagation()}
      onTouchStart={(event) => event.stopPropagation()}
    >
      <Menu.Root modal={false}>
        <Menu.Trigger
          aria-label={`Move ${label}`}
          className="relative grid size-6 place-items-center rounded-md text-muted hover:bg-subtle hover:text-ink"
        >
          <Ellipsis />
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Content
            align="end"
            sideOffset={4}
            collisionPadding={8}
            className="z-50 max-h-(--radix-dropdown-menu-content-available-height) max-w-72 min-w-44 overflow-y-auto rounded-xl border bg-surface p-1 shadow-lg"
          >
            <Menu.Label className="px-2.5 py-1.5 text-xs font-medium text-muted">
              {targets.length > 0 ? "Move to" : "You cannot move this to another column."}
            </Menu.Label>
            {targets.map((target) => (
              <Menu.Item
                key={target.value}
                onSelect={() => onMove(target)}
                className="flex min-h-9 cursor-pointer items-center gap-2.5 rounded-lg px-2.5 outline-none data-highlighted:bg-tint"
              >
                <span
                  className="size-2.5 shrink-0 rounded-full bg-[oklch(0.66_0.17_var(--hue))]"
                  style={hueStyle(HUES[target.tone ?? "blue"])}
                />
                <span className="truncate">{target.title}</span>
              </Menu.Item>
            ))}
          </Menu.Content>
        </Menu.Portal>
      </Menu.Root>
    </div>
  );
}
