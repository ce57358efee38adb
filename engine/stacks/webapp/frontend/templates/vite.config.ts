import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwindcss()],
  resolve: { tsconfigPaths: true },
  build: { chunkSizeWarningLimit: 1000, reportCompressedSize: false },
  // `npm run dev` serves the pages alone: run scripts/start beside it for the API.
  server: { proxy: { "/api/": `http://127.0.0.1:${process.env.PORT ?? 8000}` } },
});
