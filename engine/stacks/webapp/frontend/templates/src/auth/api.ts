import { request, toQuery } from "@/lib/http";
import type { Source } from "@/lib/resource";
import { tokenStore } from "./token";

export interface User {
  id: number;
  name: string;
  email: string;
  is_admin: boolean;
}

export interface Credentials {
  email: string;
  password: string;
}

export interface Registration extends Credentials {
  name: string;
}

async function startSession(path: string, body: Credentials) {
  const { token, user } = await request<{ token: string; user: User }>("POST", path, body);
  tokenStore.set(token);
  return user;
}

export const authApi = {
  register: (registration: Registration) => startSession("/auth/register", registration),
  signIn: (credentials: Credentials) => startSession("/auth/login", credentials),
  // This browser forgets the token even when the server cannot be told.
  signOut: () => request("POST", "/auth/logout").finally(() => tokenStore.set(null)),
  me: () => request<User>("GET", "/auth/me"),
  rename: (name: string) => request<User>("PATCH", "/auth/me", { name }),
};

export const usersApi: Source = {
  path: "/users",
  singular: "person",
  plural: "people",
  list: (params) => request("GET", `/users${toQuery(params)}`),
};
