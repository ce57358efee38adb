import { LogIn, LogOut } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { toast } from "sonner";
import { initials } from "@/lib/format";
import { authApi, roleName } from "./api";
import { useReturnQuery } from "./guards";
import { useUser } from "./session";

export function useSignOut() {
  const navigate = useNavigate();
  return async () => {
    // Leaving the page only afterwards keeps its requests from racing the token's end.
    await authApi.signOut().catch(() => undefined);
    await navigate("/");
    toast("You are signed out");
  };
}

/** `compact` is for the top bar, where there is room for no name. */
export function AccountMenu({ compact }: { compact?: boolean }) {
  const user = useUser();
  const query = useReturnQuery();
  const signOut = useSignOut();

  if (!user) {
    return (
      <Link
        to={`/login${query}`}
        className="flex items-center justify-center gap-2 rounded-(--radius-button) border border-on-primary/40 px-3.5 py-2 font-medium transition-colors hover:bg-primary-hover"
      >
        <LogIn /> Sign in
      </Link>
    );
  }
  return (
    <div className="flex items-center gap-1">
      <Link
        to="/account"
        title={compact ? `${user.name}, ${roleName(user)}` : undefined}
        className="flex min-w-0 flex-1 items-center gap-3 rounded-lg p-2 transition-colors hover:bg-primary-hover"
      >
        <span
          aria-hidden
          className="grid size-9 shrink-0 place-items-center rounded-full bg-on-primary text-xs font-semibold text-primary"
        >
          {initials(user.name)}
        </span>
        <span className={compact ? "sr-only" : "min-w-0"}>
          <span className="block truncate font-medium">{user.name}</span>
          <span className="block truncate text-xs">{roleName(user)}</span>
        </span>
      </Link>
      <button
        type="button"
        aria-label="Sign out"
        title="Sign out"
        className="rounded-lg p-2.5 transition-colors hover:bg-primary-hover"
        onClick={signOut}
      >
        <LogOut />
      </button>
    </div>
  );
}
