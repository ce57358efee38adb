import clsx from "clsx";
import { ArrowDown, ArrowUp, ChevronsUpDown } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { Link, useNavigate } from "react-router";
import type { BaseRow, Resource } from "@/lib/resource";
import { Avatar } from "../ui/Avatar";
import { Select } from "../ui/Select";

export interface GridColumn<Row> {
  /** The API's name for it, which is also what it sorts by. */
  name: string;
  header: string;
  numeric?: boolean;
  unsorted?: boolean;
  cell: (row: Row) => ReactNode;
}

export interface GridProps<Row> {
  rows: Row[];
  /** A column's name, with a leading "-" for descending order. */
  sort: string;
  onSort: (sort: string) => void;
  /** The columns to leave out, because all the rows agree on them. */
  omit?: string[];
}

interface DataGridProps<Row extends BaseRow> extends GridProps<Row> {
  resource: Resource<Row>;
  /** The first column, which shows each row's label and links to its page. */
  lead: { name: string; header: string };
  columns: GridColumn<Row>[];
  picture?: (row: Row) => string | null;
}

/** A table where there is room for one, and a stack of cards where there is not. */
export function DataGrid<Row extends BaseRow>(props: DataGridProps<Row>) {
  const { resource, lead, rows, sort, onSort, omit, picture } = props;
  const columns = props.columns.filter((column) => !omit?.includes(column.name));
  const headings: Heading[] = [lead, ...columns];
  const sortable = headings.filter((heading) => !heading.unsorted);
  const navigate = useNavigate();

  function open(event: MouseEvent, row: Row) {
    const onControl = (event.target as Element).closest("a, button");
    if (!onControl && !getSelection()?.toString()) navigate(`${resource.path}/${row.id}`);
  }

  return (
    <div className="@container relative overflow-x-auto">
      {!omit && <SortSelect headings={sortable} sort={sort} onSort={onSort} />}
      <table aria-label={resource.title} className="w-full @max-2xl:block">
        <thead className="border-b bg-subtle @max-2xl:hidden">
          <tr>
            {headings.map((heading) => (
              <SortHeader key={heading.name} heading={heading} sort={sort} onSort={onSort} />
            ))}
          </tr>
        </thead>
        <tbody className="divide-y @max-2xl:block">
          {rows.map((row) => (
            <tr
              key={row.id}
              className="cursor-pointer grid-cols-2 gap-x-4 gap-y-3 transition-colors hover:bg-subtle @max-2xl:grid @max-2xl:p-4"
              onClick={(event) => open(event, row)}
            >
              <td className="col-span-2 @2xl:py-2.5 @2xl:pr-3 @2xl:pl-5">
                <div className="flex items-center gap-3 @2xl:max-w-96 @2xl:min-w-44">
                  <Avatar row={row} icon={resource.icon} src={picture?.(row)} />
                  <Link
                    to={`${resource.path}/${row.id}`}
                    className="line-clamp-2 font-semibold wrap-anywhere"
                  >
                    {row.label}
                  </Link>
                  {resource.prefix && !row.label.endsWith(`${row.id}`) && (
                    <span className="text-xs whitespace-nowrap text-muted">
                      {resource.prefix}-{row.id}
                    </span>
                  )}
                </div>
              </td>
              {columns.map(({ name, header, numeric, cell }) => (
                <td
                  key={name}
                  data-header={header}
                  className={clsx(
                    "truncate @2xl:max-w-48 @2xl:px-3 @2xl:last:pr-5 @max-2xl:has-data-blank:hidden",
                    "before:mb-0.5 before:block before:truncate before:text-xs before:text-muted @max-2xl:before:content-[attr(data-header)]",
                    numeric && "@2xl:pr-8 @2xl:text-right",
                  )}
                >
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

type Heading = Omit<GridColumn<unknown>, "cell">;
type Sorting = Pick<GridProps<unknown>, "sort" | "onSort">;

function SortHeader({ heading, sort, onSort }: Sorting & { heading: Heading }) {
  const { name, header, numeric, unsorted } = heading;
  const order = sort === name ? "ascending" : sort === `-${name}` ? "descending" : "none";
  const Arrow = { ascending: ArrowUp, descending: ArrowDown, none: ChevronsUpDown }[order];
  return (
    <th
      scope="col"
      aria-sort={order}
      className={clsx(
        "px-3 py-2.5 first:pl-5 last:pr-5",
        numeric ? "pr-8 text-right" : "text-left",
      )}
    >
      <button
        type="button"
        disabled={unsorted}
        className={clsx(
          "inline-flex max-w-44 items-center gap-1 rounded text-xs font-medium hover:text-ink",
          order === "none" ? "text-muted" : "text-ink",
        )}
        onClick={() => onSort({ none: name, ascending: `-${name}`, descending: "" }[order])}
      >
        <span className="truncate">{header}</span>
        {!unsorted && <Arrow className={clsx("size-3.5", order === "none" && "opacity-50")} />}
      </button>
    </th>
  );
}

function SortSelect({ headings, sort, onSort }: Sorting & { headings: Heading[] }) {
  return (
    <label className="flex items-center gap-3 border-b bg-subtle px-4 py-2 @2xl:hidden">
      <span className="text-muted">Sort by</span>
      <Select className="flex-1" value={sort} onChange={(event) => onSort(event.target.value)}>
        <option value="">Newest first</option>
        {headings.flatMap(({ name, header }) => [
          <option key={name} value={name}>
            {header}, ascending
          </option>,
          <option key={`-${name}`} value={`-${name}`}>
            {header}, descending
          </option>,
        ])}
      </Select>
    </label>
  );
}
