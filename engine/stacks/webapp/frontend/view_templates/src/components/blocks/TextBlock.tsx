import { Markdown } from "../Markdown";
import { BlockTitle } from "./layout";

export function TextBlock({ title, text }: { title?: string; text: string }) {
  return (
    <section className="w-full max-w-3xl space-y-4 in-data-landing:mx-auto">
      {title && <BlockTitle>{title}</BlockTitle>}
      <Markdown text={text} className="text-base" />
    </section>
  );
}
