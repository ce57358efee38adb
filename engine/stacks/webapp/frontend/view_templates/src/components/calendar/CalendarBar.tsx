import { ChevronLeft, ChevronRight } from "lucide-react";
import { Button } from "../ui/Button";
import { type Day, dateAt, type Mode, turn } from "./days";

const MODES = [
  ["month", "Month"],
  ["week", "Week"],
] as const;
const months = new Intl.DateTimeFormat(undefined, { month: "long", year: "numeric" });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

interface CalendarBarProps {
  day: Day;
  today: Day;
  mode: Mode;
  week: Day[];
  onShow: (day: Day, mode: Mode) => void;
}

export function CalendarBar({ day, today, mode, week, onShow }: CalendarBarProps) {
  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-3 p-3 @2xl:px-4">
      <h2
        aria-live="polite"
        className="w-full px-1 text-lg font-semibold tracking-tight @2xl:order-1 @2xl:w-auto"
      >
        {mode === "month"
          ? months.format(dateAt(day))
          : dates.formatRange(dateAt(week[0]), dateAt(week[6]))}
      </h2>
      <Button small onClick={() => onShow(today, mode)}>
        Today
      </Button>
      <div className="flex">
        <Button
          small
          variant="ghost"
          aria-label="Previous"
          onClick={() => onShow(turn(day, mode, -1), mode)}
        >
          <ChevronLeft />
        </Button>
        <Button
          small
          variant="ghost"
          aria-label="Next"
          onClick={() => onShow(turn(day, mode, 1), mode)}
        >
          <ChevronRight />
        </Button>
      </div>
      <div className="order-2 ml-auto flex rounded-lg border bg-subtle p-0.5">
        {MODES.map(([value, name]) => (
          <button
            key={value}
            type="button"
            aria-pressed={mode === value}
            onClick={() => onShow(day, value)}
            className="min-h-8 rounded-md px-3 font-medium text-muted aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:shadow-sm"
          >
            {name}
          </button>
        ))}
      </div>
    </div>
  );
}
