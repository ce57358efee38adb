import type { RouteObject } from "react-router";
import type { NavItem } from "@/navigation";

/** Your own pages, such as `{ path: "/reports", element: <ReportsPage /> }`. */
export const customPages: RouteObject[] = [];

/** Their links in the navigation, such as `{ path: "/reports", title: "Reports", icon: ChartPie }`. */
export const customNavItems: NavItem[] = [];
