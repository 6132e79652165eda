/** A model's reply as it meant it to be read. HTML in it stays text, and nothing in it is ever fetched. */
import type { ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { withHiddenEscaped } from './visible-text';

/** The address is shown, because a link's words can claim anything. */
function Address({ href, children }: { href?: string; children: ReactNode }): ReactNode {
  if (!href || !/^(https?|mailto):/i.test(href)) return children;
  const isBare = typeof children === 'string' && href.endsWith(children);
  return (
    <>
      <a href={href} target="_blank" rel="noreferrer" className="link">
        {children}
      </a>
      {!isBare && <span className="text-sm text-muted"> ({href})</span>}
    </>
  );
}

/** A reply's headings are not the page's. */
const heading: Components['h1'] = ({ children }) => (
  <p dir="auto" className="font-semibold">
    {children}
  </p>
);

const PARTS: Components = {
  ...Object.fromEntries(['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((tag) => [tag, heading])),
  p: ({ children }) => (
    <p dir="auto" className="whitespace-pre-wrap">
      {children}
    </p>
  ),
  a: Address as Components['a'],
  img: ({ src, alt }) => <Address href={String(src)}>{`Image: ${alt}`}</Address>,
};

const LOOKS = `flex flex-col gap-2 whitespace-normal [&_ol]:list-decimal [&_ul]:list-disc [&_:is(ol,ul)]:pl-5
  [&_code]:font-mono [&_code]:text-[0.9em] [&_pre]:rounded-md [&_pre]:bg-sunken [&_pre]:p-2 [&_pre]:whitespace-pre-wrap
  [&_blockquote]:border-l-2 [&_blockquote]:pl-3 [&_table]:block [&_table]:overflow-x-auto [&_th]:text-left
  [&_:is(th,td)]:border [&_:is(th,td)]:px-2 [&_:is(th,td)]:py-1 [&_:is(th,td)]:wrap-normal`;

export function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className={LOOKS}>
      <ReactMarkdown components={PARTS} remarkPlugins={[[remarkGfm, { singleTilde: false }]]}>
        {withHiddenEscaped(text)}
      </ReactMarkdown>
    </div>
  );
}
