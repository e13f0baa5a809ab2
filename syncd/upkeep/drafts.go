package upkeep

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"skillclaw/fs/skill"
)

// Evolution keeps copies of a skill's text outside the log, while a change to it is judged. A purge must find them.

// Drafts returns the folder of a space that holds the files of the proposals for a skill.
func Drafts(name string) string { return fmt.Sprintf("evolve/drafts/%.16s/", skill.Sum([]byte(name))) }

// MergeDrafts holds those of merges, which have the text of several skills. Any purge erases them.
const MergeDrafts = "evolve/drafts/merges/"

// JobSlug returns a skill's name as it is in the id of a validation job.
func JobSlug(name string) string {
	slug := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return '-'
	}, name)
	return cmp.Or(strings.Trim(slug, "-"), "candidate")
}

func (k *Keeper) eraseDrafts(ctx context.Context, names []string) error {
	for _, name := range names {
		job := regexp.MustCompile(`^\d+-` + JobSlug(name) + `-[0-9a-f]+[./]`)
		for _, folder := range []string{Drafts(name), MergeDrafts, "validation_jobs/", "candidate_skills/", "validation_results/"} {
			prefix := k.log.Prefix + "/" + folder
			objects, err := k.log.Store.List(ctx, prefix)
			if err != nil {
				return err
			}
			for _, o := range objects {
				if folder != Drafts(name) && folder != MergeDrafts && !job.MatchString(o.Key[len(prefix):]) {
					continue
				}
				if err := k.log.Store.Delete(ctx, o.Key); err != nil {
					return err
				}
				_ = k.log.Store.DropOld(ctx, o.Key) // a refusal is reported for the log's own objects
			}
		}
	}
	return nil
}
