import { useQuery } from "@tanstack/react-query";
import { LoaderCircle } from "lucide-react";
import { createContext, type ReactNode, use, useSyncExternalStore } from "react";
import { ErrorState } from "@/components/ui/States";
import { DataProvider } from "@/lib/queries";
import { authApi, type User } from "./api";
import { tokenStore } from "./token";

export const ME_KEY = ["me"];

const UserContext = createContext<User | null>(null);

/** Whoever is signed in, or null for a visitor. */
export function useUser() {
  return use(UserContext);
}

export function SessionProvider({ children }: { children: ReactNode }) {
  const token = useSyncExternalStore(tokenStore.subscribe, tokenStore.get);
  // The key gives each session a cache of its own, so nobody sees another's rows.
  return (
    <DataProvider key={token}>
      {token ? <UserLoader>{children}</UserLoader> : children}
    </DataProvider>
  );
}

function UserLoader({ children }: { children: ReactNode }) {
  const { data, error, refetch } = useQuery({ queryKey: ME_KEY, queryFn: authApi.me });
  if (data) return <UserContext value={data}>{children}</UserContext>;
  return (
    <main className="grid min-h-dvh place-items-center">
      {error ? (
        <ErrorState error={error} onRetry={refetch} heading="h1" />
      ) : (
        <div aria-busy="true">
          <h1 className="sr-only">Loading</h1>
          <LoaderCircle className="size-6 animate-spin text-muted" />
        </div>
      )}
    </main>
  );
}
