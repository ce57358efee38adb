import { useQuery } from "@tanstack/react-query";
import { PageHeader } from "@/components/layout/PageHeader";
import { Badge } from "@/components/ui/Badge";
import { EmptyState, ErrorState, LoadingRows } from "@/components/ui/States";
import { formatDateTime, formatMoney } from "@/lib/format";
import { request } from "@/lib/http";

interface Entry {
  service: keyof typeof SERVICES;
  to: string | null;
  subject: string | null;
  text: string | null;
  amount: string | null;
  at: string;
}

const SERVICES = {
  email: { name: "Email", tone: "blue" },
  sms: { name: "Text message", tone: "teal" },
  payments: { name: "Payment", tone: "green" },
  llm: { name: "AI", tone: "violet" },
};

export function OutboxPage() {
  const { data, error, refetch } = useQuery({
    queryKey: ["outbox"],
    queryFn: () => request<Entry[]>("GET", "/services/outbox"),
  });
  return (
    <div className="mx-auto max-w-3xl">
      <PageHeader
        title="Outbox"
        description="What the fake services would have sent or charged. To use the real ones, set them in .env."
      />
      <div className="card divide-y">
        {error && <ErrorState error={error} onRetry={refetch} />}
        {!error && !data && <LoadingRows />}
        {data?.length === 0 && <EmptyState title="Nothing yet" text="It will show up here." />}
        {data?.toReversed().map((entry, index) => (
          <article key={index} className="space-y-2 p-5">
            <div className="flex flex-wrap items-center gap-x-3 gap-y-1 text-muted">
              <Badge tone={SERVICES[entry.service].tone}>{SERVICES[entry.service].name}</Badge>
              {entry.to && <span className="min-w-0">To {entry.to}</span>}
              <time dateTime={entry.at} className="ml-auto text-xs">
                {formatDateTime(entry.at)}
              </time>
            </div>
            <p className="font-semibold empty:hidden">
              {entry.subject}
              {entry.amount && ` ${formatMoney(entry.amount)}`}
            </p>
            <p className="whitespace-pre-wrap text-muted">{entry.text}</p>
          </article>
        ))}
      </div>
    </div>
  );
}
