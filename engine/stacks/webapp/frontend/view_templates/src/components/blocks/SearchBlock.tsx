import { Search } from "lucide-react";
import { useId, useState } from "react";
import { useNavigate } from "react-router";
import { toQuery } from "@/lib/http";
import { Button } from "../ui/Button";

interface SearchBlockProps {
  title: string;
  /** The page that shows the results. */
  path: string;
  placeholder: string;
}

export function SearchBlock({ title, path, placeholder }: SearchBlockProps) {
  const id = useId();
  const navigate = useNavigate();
  const [text, setText] = useState("");
  return (
    <form
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        void navigate(path + toQuery({ q: text.trim() }));
      }}
      className="card relative flex w-full items-center gap-3 p-3 pl-5 shadow-lg shadow-black/5 outline-accent has-[input:focus]:outline-2 in-data-landing:mx-auto in-data-landing:max-w-2xl [[data-hero]+&]:-mt-21 sm:[[data-hero]+&]:-mt-25"
    >
      <Search className="size-5 text-accent" />
      <div className="min-w-0 flex-1">
        <label htmlFor={id} className="block truncate font-semibold">
          {title}
        </label>
        <input
          id={id}
          type="search"
          maxLength={200}
          value={text}
          onChange={(event) => setText(event.target.value)}
          placeholder={placeholder}
          className="w-full text-base outline-none placeholder:text-muted"
        />
      </div>
      <Button type="submit" variant="primary" className="min-h-12 shrink-0">
        Search
      </Button>
    </form>
  );
}
