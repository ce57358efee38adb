import { ArrowRight } from "lucide-react";
import { useRun } from "@/lib/queries";
import { type BaseRow, movesOf, type Resource } from "@/lib/resource";
import { Button } from "../ui/Button";

interface MoveButtonsProps<Row extends BaseRow> {
  resource: Resource<Row>;
  row: Row;
  /** The choice that has transitions. */
  name: keyof Row & string;
  moves: readonly { source: string; target: string; label: string; onward?: boolean }[];
}

/** A button for each move that this viewer may make now. */
export function MoveButtons<Row extends BaseRow>(props: MoveButtonsProps<Row>) {
  const { resource, row, name, moves } = props;
  const { run, busy } = useRun();
  const allowed = movesOf(row, name);
  const open = moves.filter((move) => move.source === row[name] && allowed.includes(move.target));
  const main = open.find((move) => move.onward);
  return open.map((move) => (
    <Button
      key={move.target}
      variant={move === main ? "primary" : "secondary"}
      disabled={busy}
      onClick={() =>
        run(() => resource.update(row.id, { [name]: move.target }), `Moved to ${move.target}`)
      }
    >
      <span className="truncate">{move.label}</span>
      {move === main && <ArrowRight />}
    </Button>
  ));
}
