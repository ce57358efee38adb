import { useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { Link } from "react-router";
import { useAllowed } from "@/lib/access";
import { capitalize } from "@/lib/format";
import { request } from "@/lib/http";

const EFFECTS: Record<string, string> = {
  email: "no email is really sent",
  sms: "no text message is really sent",
  payments: "no money is really charged",
  llm: "AI replies are stand-ins",
};

/** Heads every page for as long as any service is a fake, so that nobody takes it for real. */
export function FakeServices() {
  const isAdmin = useAllowed([]);
  const { data = [] } = useQuery({
    queryKey: ["services"],
    queryFn: () => request<{ name: string; fake: boolean }[]>("GET", "/services/status"),
    staleTime: Infinity,
  });
  const effects = data.filter((service) => service.fake).map((service) => EFFECTS[service.name]);
  if (effects.length === 0) return null;
  return (
    <aside
      aria-label="Fake services"
      className="bg-ink px-4 py-1 text-center text-xs/5 text-background **:outline-background"
    >
      <FlaskConical className="mr-1.5 inline size-3.5" />
      <strong className="font-semibold">Test mode, with fake services.</strong>{" "}
      {capitalize(new Intl.ListFormat("en").format(effects))}.{" "}
      {isAdmin && (
        <Link to="/outbox" className="font-medium underline underline-offset-2">
          Open the outbox
        </Link>
      )}
    </aside>
  );
}
