package search

import "strings"

// stopWords are grammar, and the manners of a request. "Go" is not among them, being a language.
var stopWords = setOf(`
	a about above actually after again against all also am an and another any anyone anything are aren as at
	be because been before being below between both but by can cannot could couldn d did didn do does doesn doing don
	down during each else even ever every few for from further get gets getting got had hadn has hasn have haven having
	he her here hers him his how i if in into is isn it its itself just let lets ll m many may me might more most much
	must my myself no nor not now of off on once only or other our ours out over own re really s same shall she should
	shouldn so some someone something still such t than that the their theirs them then there these they this those
	through to too under until up us ve very via was wasn we were weren what when where whether which while who whom why
	will with within without won would wouldn yet you your yours
	hello help hey hi need needs ok okay please thank thanks want wants yes
	的 了 着 是 在 和 与 或 及 把 被 给 让 我 你 您 他 她 它 们 这 那 个 一 不 有 要 想 能 会 就 都 也 又 还 很 太 吗 呢 吧 啊 请 帮 下 么 怎
	帮我 给我 我们 我想 你好 谢谢 请问 一下 一个 这个 那个 怎么 什么 如何 可以 需要
	して ます です する した くだ ださ さい ので この その
`)

// abbreviations are those of programmers that share too few letters with their words to match otherwise.
var abbreviations = map[string]string{
	"a11y": "accessibility", "app": "application", "apps": "application", "auth": "authentication",
	"config": "configuration", "db": "database", "deps": "dependency", "docs": "documentation",
	"env": "environment", "golang": "go", "i18n": "internationalization", "js": "javascript",
	"k8s": "kubernetes", "perf": "performance", "prod": "production", "py": "python",
	"repo": "repository", "repos": "repository", "spec": "specification", "ts": "typescript",
}

func setOf(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		set[word] = true
	}
	return set
}
