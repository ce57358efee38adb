import type { ComponentType } from "react";
import { formatMoney } from "@/lib/format";
import type { Params } from "@/lib/http";
import { useStats } from "@/lib/queries";
import type { Resource } from "@/lib/resource";
import { type ChartProps, Figure } from "../charts";
import { HUES, type Tone } from "../ui/Badge";
import { ErrorNote } from "../ui/States";

interface StatisticProps {
  title: string;
  resource: Resource;
  /** Filters, and `measure`, `of` and `by`. */
  params?: Params;
  money?: boolean;
}

const asMoney = (value: number) => formatMoney(value.toFixed(2));

export function FigureBlock({ title, resource, params, money }: StatisticProps) {
  const { data, error } = useStats(resource, params);
  if (error) return <Failure title={title} error={error} />;
  return (
    <Figure
      title={title}
      icon={resource.icon}
      value={data?.value}
      format={money ? asMoney : undefined}
    />
  );
}

interface ChartBlockProps extends StatisticProps {
  chart: ComponentType<ChartProps>;
  /** The colours of the groups, in their order. */
  tones?: Tone[];
}

export function ChartBlock({
  title,
  resource,
  params,
  money,
  chart: Chart,
  tones,
}: ChartBlockProps) {
  const { data, error } = useStats(resource, params);
  if (error) return <Failure title={title} error={error} />;
  const groups = data?.groups.map((group, index) => ({
    ...group,
    color:
      tones &&
      (tones[index] ? `oklch(0.68 0.15 ${HUES[tones[index]]})` : "var(--color-line-strong)"),
  }));
  const summed = !params?.measure || params.measure === "sum";
  return <Chart summed={summed} title={title} data={groups} format={money ? asMoney : undefined} />;
}

function Failure({ title, error }: { title: string; error: Error }) {
  return (
    <div className="card p-5">
      <ErrorNote>
        {title}: {error.message}
      </ErrorNote>
    </div>
  );
}
