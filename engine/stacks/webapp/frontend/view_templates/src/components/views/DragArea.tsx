import {
  DndContext,
  DragOverlay,
  MouseSensor,
  TouchSensor,
  useSensor,
  useSensors,
} from "@dnd-kit/core";
import { type ReactNode, useEffect, useRef } from "react";

export interface Point {
  x: number;
  y: number;
}

// A short way is a click, and a finger that does not rest first is scrolling.
const MOUSE = { activationConstraint: { distance: 5 } };
const TOUCH = { activationConstraint: { delay: 250, tolerance: 8 } };
const SCROLLING = { threshold: { x: 0.08, y: 0.08 }, layoutShiftCompensation: false };
const silent = () => undefined;
// The library would read out ids. The views say in words what happened.
const ACCESSIBILITY = {
  announcements: {
    onDragStart: silent,
    onDragOver: silent,
    onDragEnd: silent,
    onDragCancel: silent,
  },
  screenReaderInstructions: { draggable: "" },
};

interface DragAreaProps<Item> {
  /** `item` is what `useDraggable` was given as `data.item`, and `point` is where it was seized. */
  onStart: (item: Item, point: Point) => void;
  onMove: (point: Point) => void;
  onDrop: (point: Point) => void;
  onCancel: () => void;
  /** What follows the pointer. */
  overlay: ReactNode;
  children: ReactNode;
}

/** Dragging by mouse and by touch, told as the pointer's place in the window. */
export function DragArea<Item>(props: DragAreaProps<Item>) {
  const sensors = useSensors(useSensor(MouseSensor, MOUSE), useSensor(TouchSensor, TOUCH));
  const pointer = useRef<Point>({ x: 0, y: 0 });
  useEffect(() => {
    const follow = (event: Event) => void (pointer.current = pointOf(event));
    const events = ["mousemove", "touchstart", "touchmove"];
    events.forEach((name) =>
      window.addEventListener(name, follow, { capture: true, passive: true }),
    );
    return () => events.forEach((name) => window.removeEventListener(name, follow, true));
  }, []);

  return (
    <DndContext
      sensors={sensors}
      autoScroll={SCROLLING}
      accessibility={ACCESSIBILITY}
      onDragStart={({ active, activatorEvent }) =>
        props.onStart(active.data.current?.item, pointOf(activatorEvent))
      }
      onDragMove={() => props.onMove(pointer.current)}
      onDragEnd={() => props.onDrop(pointer.current)}
      onDragCancel={props.onCancel}
    >
      {props.children}
      <DragOverlay dropAnimation={null} className="cursor-grabbing">
        {props.overlay && <div inert>{props.overlay}</div>}
      </DragOverlay>
    </DndContext>
  );
}

function pointOf(event: Event): Point {
  const source = event instanceof MouseEvent ? event : (event as TouchEvent).touches[0];
  return { x: source?.clientX ?? 0, y: source?.clientY ?? 0 };
}

/** The topmost element at a point that matches, whatever is being dragged over it. */
export function elementAt({ x, y }: Point, selector: string) {
  return document
    .elementsFromPoint(x, y)
    .find((each): each is HTMLElement => each.matches(selector));
}
