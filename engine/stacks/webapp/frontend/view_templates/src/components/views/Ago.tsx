const relative = new Intl.RelativeTimeFormat(undefined, { numeric: "auto" });
const MINUTES = { day: 24 * 60, hour: 60, minute: 1 } as const;

/** A moment in the past week as "3 hours ago". Any other, and a plain date, as its day. */
export function Ago({ iso }: { iso: string }) {
  const timed = iso.includes("T");
  const date = new Date(timed ? iso : `${iso}T00:00`);
  const minutes = (Date.now() - date.getTime()) / 60_000;
  const unit = (["day", "hour", "minute"] as const).find((each) => minutes >= MINUTES[each]);
  const recent = timed && minutes > -2 && minutes < 7 * MINUTES.day;
  return (
    <time dateTime={iso} title={timed ? date.toLocaleString() : undefined}>
      {!recent
        ? date.toLocaleDateString(undefined, { dateStyle: "medium" })
        : unit
          ? relative.format(-Math.floor(minutes / MINUTES[unit]), unit)
          : "just now"}
    </time>
  );
}
