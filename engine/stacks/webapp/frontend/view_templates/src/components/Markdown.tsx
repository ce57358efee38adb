import clsx from "clsx";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

const STYLES = [
  "min-w-0 space-y-[0.85em] leading-relaxed font-normal",
  "[&_h2]:pt-2 [&_h2]:text-[1.35em] [&_h3]:pt-1 [&_h3]:text-[1.15em] [&_:is(h2,h3,h4,h5,h6)]:font-semibold",
  "[&_ol]:list-decimal [&_ul]:list-disc [&_:is(ol,ul)]:space-y-1 [&_:is(ol,ul)]:pl-5 [&_li]:marker:text-accent",
  "[&_blockquote]:border-l-3 [&_blockquote]:border-accent [&_blockquote]:pl-4 [&_blockquote]:text-muted",
  "[&_code]:rounded [&_code]:bg-subtle [&_code]:px-1 [&_code]:text-[0.9em] [&_pre_code]:p-0",
  "[&_pre]:rounded-lg [&_pre]:border [&_pre]:bg-subtle [&_pre]:p-4 [&_pre]:whitespace-pre-wrap",
  "[&_table]:w-full [&_:is(td,th)]:border-b [&_:is(td,th)]:p-2 [&_:is(td,th)]:wrap-anywhere [&_th]:text-left",
];

const components: Components = {
  // The page has its own main heading.
  h1: ({ children }) => <h2>{children}</h2>,
  // An address that could run a script arrives here as an empty one.
  a: ({ href, children }) =>
    href ? (
      <a href={href} rel="noreferrer" className="link underline">
        {children}
      </a>
    ) : (
      children
    ),
  // A picture from another site would tell that site who reads this.
  img: ({ src, alt }) =>
    typeof src === "string" && /^\/api\/uploads\/[\w-]+\/[^/\\]+$/.test(src) ? (
      <img src={src} alt={alt ?? ""} loading="lazy" className="max-w-full rounded-xl" />
    ) : (
      alt
    ),
  input: ({ checked }) => (
    <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "Not done"} />
  ),
};

/** Formatted text. Any HTML in it is shown as text. */
export function Markdown({ text, className }: { text?: string | null; className?: string }) {
  return (
    <div dir="auto" className={clsx(STYLES, className)}>
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
