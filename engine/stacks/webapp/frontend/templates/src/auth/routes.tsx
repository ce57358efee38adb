import type { RouteObject } from "react-router";
import { AccountPage } from "./AccountPage";
import { RequireSignIn } from "./guards";
import { LoginPage, RegisterPage } from "./SignInPages";

export const authRoutes: RouteObject[] = [
  { path: "/login", element: <LoginPage /> },
  { path: "/register", element: <RegisterPage /> },
  { element: <RequireSignIn />, children: [{ path: "/account", element: <AccountPage /> }] },
];
