import { useQuery } from "@tanstack/react-query";
import { Sparkles } from "lucide-react";
import { useId } from "react";
import { useLocation } from "react-router";
import { toast } from "sonner";
import { Avatar } from "@/components/ui/Avatar";
import { authApi, type DemoAccount, roleName } from "./api";
import { useUser } from "./session";

/** Empty outside demo mode. */
function useDemoAccounts(enabled = true) {
  const query = useQuery({ queryKey: ["demo"], queryFn: authApi.demoAccounts, enabled });
  return (enabled && query.data) || [];
}

function DemoButton({ account, className }: { account: DemoAccount; className: string }) {
  const id = useId();
  function enter() {
    authApi.signInAsDemo(account.id).then(
      (user) => toast.success(`Welcome, ${user.name}`),
      (error: Error) => toast.error(error.message),
    );
  }
  return (
    <div
      className={`relative flex max-w-full items-center gap-2 border border-line-strong bg-surface transition-colors hover:border-accent ${className}`}
    >
      <Avatar row={{ id: account.id, label: account.name }} small round />
      <button
        type="button"
        aria-describedby={id}
        className="truncate font-medium after:absolute after:inset-0"
        onClick={enter}
      >
        Continue as {account.name}
      </button>
      <span id={id} className="ml-auto max-w-28 shrink-0 truncate text-xs text-muted">
        {roleName(account)}
      </span>
    </div>
  );
}

export function DemoAccounts() {
  const accounts = useDemoAccounts();
  if (accounts.length === 0) return null;
  return (
    <section aria-label="Demo accounts" className="w-full space-y-2">
      <p className="flex items-center gap-3 pb-1 text-xs text-muted before:flex-1 before:border-t before:border-line after:flex-1 after:border-t after:border-line">
        or look around with a demo account
      </p>
      {accounts.map((account) => (
        <DemoButton key={account.id} account={account} className="w-full rounded-lg px-3 py-2" />
      ))}
    </section>
  );
}

/** Above the home page, for a visitor. */
export function DemoBar() {
  const atHome = useLocation().pathname === "/";
  const accounts = useDemoAccounts(!useUser() && atHome);
  if (accounts.length === 0) return null;
  return (
    <section aria-label="Demo accounts" className="border-b bg-tint">
      <div className="flex flex-wrap items-center justify-center gap-x-2 gap-y-1.5 px-4 py-2 text-[0.8125rem]">
        <p className="mr-1 flex items-center gap-1.5 font-medium max-sm:hidden">
          <Sparkles className="text-accent" /> Try the demo
        </p>
        {accounts.map((account) => (
          <DemoButton key={account.id} account={account} className="rounded-full p-1 pr-3" />
        ))}
      </div>
    </section>
  );
}
