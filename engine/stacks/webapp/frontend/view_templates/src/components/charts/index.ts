export { BarChart } from "./BarChart";
export { DonutChart } from "./DonutChart";
export { Figure } from "./Figure";
export type { ChartProps, Datum } from "./frame";
export { LineChart } from "./LineChart";
