package dashboard

import (
	"fmt"
	"html"
	"html/template"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// longestRendered bounds the text that is parsed as Markdown, some forms of which take quadratic time.
const longestRendered = 100_000

// markdown renders text that others wrote. Its relative links lead from the page of the file at self, below root, whose query they keep.
func (w words) markdown(text, root, self string) template.HTML {
	var out strings.Builder
	md := goldmark.New(
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.Strikethrough),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(inert{root, self}, 0))),
	)
	if len(text) > longestRendered || md.Convert([]byte(text), &out) != nil {
		return template.HTML("<pre>" + html.EscapeString(text) + "</pre>")
	}
	if hidden := unrendered(text, out.String()); hidden != "" {
		fmt.Fprintf(&out, `<p class="caution">%s</p><pre>%s</pre>`, w.say("An agent also reads what Markdown hides in these lines:"), html.EscapeString(hidden))
	}
	return template.HTML(out.String())
}

// unrendered returns the lines of a text that have words which its page lacks, such as a comment or a link's title.
func unrendered(text, page string) string {
	between := func(r rune) bool { return !unicode.IsLetter(r) }
	left := map[string]int{}
	for word := range strings.FieldsFuncSeq(page, between) {
		left[word]++
	}
	var hidden strings.Builder
	for line := range strings.Lines(text) {
		lacks := false
		for word := range strings.FieldsFuncSeq(line, between) {
			left[word]--
			lacks = lacks || left[word] < 0
		}
		if lacks {
			hidden.WriteString(line)
		}
	}
	return hidden.String()
}

// inert renders whatever could act. HTML is shown, not dropped: an agent reads it, so a reviewer must see it.
type inert struct{ root, self string }

func (in inert) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindHTMLBlock, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if block := n.(*ast.HTMLBlock); entering {
			text := string(block.Lines().Value(source))
			if block.HasClosure() {
				text += string(block.ClosureLine.Value(source))
			}
			fmt.Fprintf(w, "<pre>%s</pre>\n", html.EscapeString(text))
		}
		return ast.WalkSkipChildren, nil
	})
	r.Register(ast.KindRawHTML, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			fmt.Fprint(w, html.EscapeString(string(n.(*ast.RawHTML).Segments.Value(source))))
		}
		return ast.WalkSkipChildren, nil
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return shown(w, string(n.(*ast.Image).Destination), entering)
	})
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return in.link(w, string(n.(*ast.Link).Destination), entering)
	})
	r.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		to := string(n.(*ast.AutoLink).Label(source))
		if in.target(to) != "" && strings.Contains(to, "://") {
			_, _ = in.link(w, to, entering)
		}
		if entering {
			fmt.Fprint(w, html.EscapeString(to))
		}
		return ast.WalkContinue, nil
	})
}

// shown writes an address as text, after the words that stand for it.
func shown(w util.BufWriter, to string, entering bool) (ast.WalkStatus, error) {
	if anchor := strings.HasPrefix(to, "#"); anchor && entering {
		fmt.Fprintf(w, `<span title="%s">`, html.EscapeString(to))
	} else if anchor {
		fmt.Fprint(w, "</span>")
	} else if !entering {
		fmt.Fprintf(w, ` <span class="address">(%s)</span>`, html.EscapeString(clip(to, 200)))
	}
	return ast.WalkContinue, nil
}

func (in inert) link(w util.BufWriter, to string, entering bool) (ast.WalkStatus, error) {
	switch href := in.target(to); {
	case href == "":
		return shown(w, to, entering)
	case entering:
		fmt.Fprintf(w, `<a href="%s" rel="noreferrer nofollow">`, html.EscapeString(href))
	default:
		fmt.Fprint(w, "</a>")
	}
	return ast.WalkContinue, nil
}

// target returns where a link may lead: to the web, or to a file beside this one. It is "" for any other.
// Plain http could lead to another port of this host, and the browser would send the token there.
func (in inert) target(to string) string {
	switch u, err := url.Parse(to); {
	case err != nil:
	case u.Scheme == "https" && u.Host != "":
		return u.String()
	case u.Scheme == "" && u.Host == "" && u.Path != "" && !path.IsAbs(u.Path) && in.root != "":
		root, query, _ := strings.Cut(in.root, "?")
		return strings.TrimSuffix(root+escapePath(path.Join("/", path.Dir(in.self), u.Path))+"?"+query, "?")
	}
	return ""
}
